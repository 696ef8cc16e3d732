#include <any>

#include <absl/container/flat_hash_map.h>
#include <caf/actor.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/deserializer.hpp>
#include <caf/sec.hpp>
#include <caf/serializer.hpp>
#include <caf/type_id.hpp>
#include <caf/typed_actor.hpp>

#include "core/model/fields.hpp"
#include "core/model/text.hpp"
#include "messages/scheduling.hpp"
#include "messages/workers.hpp"

CAF_BEGIN_TYPE_ID_BLOCK(Wire, caf::first_custom_type_id)
CAF_ADD_TYPE_ID(Wire, (troupe::Hello))
CAF_ADD_TYPE_ID(Wire, (troupe::Welcome))
CAF_ADD_TYPE_ID(Wire, (troupe::PeersJoined))
CAF_ADD_TYPE_ID(Wire, (troupe::HostScheduler))
CAF_ADD_TYPE_ID(Wire, (troupe::Hosted))
CAF_ADD_TYPE_ID(Wire, (troupe::LogUpdate))
CAF_ADD_TYPE_ID(Wire, (troupe::ScheduleBatch))
CAF_ADD_TYPE_ID(Wire, (troupe::Proposals))
CAF_END_TYPE_ID_BLOCK(Wire)

// CAF 0.17 cannot inspect std::optional, std::variant or shared values, so this walks them and hands it the leaves.

namespace troupe {
namespace {

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept Leaf = std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, caf::actor> ||
               is_a<T, caf::typed_actor>;

// Pods share most of their parts. Each part is sent once per message, and then referred to by number.

struct Sink {
  caf::serializer& out;
  absl::flat_hash_map<const void*, std::uint32_t> sent;
};

struct Source {
  caf::deserializer& in;
  std::vector<std::any> received;
};

struct WireFailure {
  caf::error error;
};

void check(caf::error error) {
  if (error) throw WireFailure{std::move(error)};
}

template <class T>
void save(Sink& sink, const T& value) {
  if constexpr (Leaf<T>) {
    check(sink.out(const_cast<T&>(value)));  // CAF takes a mutable reference, and does not write through it.
  } else if constexpr (std::is_enum_v<T>) {
    save(sink, static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::is_same_v<T, Quantity>) {
    save(sink, value.millis());
  } else if constexpr (is_a<T, std::chrono::duration>) {
    save(sink, value.count());
  } else if constexpr (is_a<T, std::chrono::time_point>) {
    save(sink, value.time_since_epoch());
  } else if constexpr (is_a<T, Shared>) {
    const auto known = sink.sent.find(value.get());
    save(sink, known == sink.sent.end() ? std::uint32_t{0} : known->second);
    if (known != sink.sent.end()) return;
    save(sink, *value);
    sink.sent.emplace(value.get(), sink.sent.size() + 1);
  } else if constexpr (is_a<T, std::optional>) {
    save(sink, value.has_value());
    if (value) save(sink, *value);
  } else if constexpr (is_a<T, std::variant>) {
    save(sink, static_cast<std::uint8_t>(value.index()));
    std::visit([&](const auto& held) { save(sink, held); }, value);
  } else if constexpr (is_a<T, std::vector> || is_a<T, FlatMap>) {
    auto size = value.size();
    check(sink.out.begin_sequence(size));
    for (const auto& item : value) save(sink, item);
    check(sink.out.end_sequence());
  } else if constexpr (is_a<T, std::pair>) {
    save(sink, value.first);
    save(sink, value.second);
  } else {
    std::apply([&](const auto&... field) { (save(sink, field), ...); }, boost::pfr::structure_tie(value));
  }
}

template <class T>
T load(Source& source);

template <class T>
Shared<T> load_shared(Source& source) {
  const auto number = load<std::uint32_t>(source);
  if (number == 0) return std::any_cast<Shared<T>>(source.received.emplace_back(Shared<T>{load<T>(source)}));
  const auto* known =
      number <= source.received.size() ? std::any_cast<Shared<T>>(&source.received[number - 1]) : nullptr;
  if (!known) throw WireFailure{caf::sec::unknown_type};
  return *known;
}

template <class Variant, std::size_t index = 0>
Variant load_alternative(Source& source, std::size_t wanted) {
  if constexpr (index == std::variant_size_v<Variant>) {
    throw WireFailure{caf::sec::unknown_type};
  } else {
    if (wanted != index) return load_alternative<Variant, index + 1>(source, wanted);
    return Variant{std::in_place_index<index>, load<std::variant_alternative_t<index, Variant>>(source)};
  }
}

template <class T>
T load(Source& source) {
  T value{};
  if constexpr (Leaf<T>) {
    check(source.in(value));
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(load<std::underlying_type_t<T>>(source));
  } else if constexpr (std::is_same_v<T, Quantity>) {
    value = Quantity::from_millis(load<std::int64_t>(source));
  } else if constexpr (is_a<T, std::chrono::duration>) {
    value = T{load<typename T::rep>(source)};
  } else if constexpr (is_a<T, std::chrono::time_point>) {
    value = T{load<typename T::duration>(source)};
  } else if constexpr (is_a<T, Shared>) {
    value = load_shared<std::remove_cvref_t<decltype(*value)>>(source);
  } else if constexpr (is_a<T, std::optional>) {
    if (load<bool>(source)) value = load<typename T::value_type>(source);
  } else if constexpr (is_a<T, std::variant>) {
    value = load_alternative<T>(source, load<std::uint8_t>(source));
  } else if constexpr (is_a<T, FlatMap>) {
    value = T{load<std::vector<typename T::Entry>>(source)};
  } else if constexpr (is_a<T, std::vector>) {
    // No reserve(): the size comes from the sender and cannot be trusted.
    std::size_t size = 0;
    check(source.in.begin_sequence(size));
    while (value.size() < size) value.push_back(load<typename T::value_type>(source));
    check(source.in.end_sequence());
  } else if constexpr (is_a<T, std::pair>) {
    value.first = load<typename T::first_type>(source);
    value.second = load<typename T::second_type>(source);
  } else {
    std::apply([&]<class... Fields>(Fields&... field) { ((field = load<Fields>(source)), ...); },
               boost::pfr::structure_tie(value));
  }
  return value;
}

template <class Work>
caf::error guarded(Work work) {
  try {
    work();
    return caf::none;
  } catch (const WireFailure& failure) {
    return failure.error;
  }
}

template <class Message>
caf::error save_whole(caf::serializer& sink, const Message& message) {
  return guarded([&] {
    Sink state{sink};
    save(state, message);
  });
}

template <class Message>
caf::error load_whole(caf::deserializer& source, Message& message) {
  return guarded([&] {
    Source state{source};
    message = load<Message>(state);
  });
}

/// Appends the layout that `save` gives a T.
template <class T>
void describe(std::string& text) {
  const auto describe_all = [&]<template <class...> class List, class... Parts>(const List<Parts...>*) {
    (describe<std::remove_cvref_t<Parts>>(text), ...);
  };
  text += '(';
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Quantity> ||
                is_a<T, std::chrono::duration> || is_a<T, std::chrono::time_point>) {
    text += cat(sizeof(T));
  } else if constexpr (Leaf<T>) {
    text += std::is_same_v<T, std::string> ? "text" : "actor";
  } else if constexpr (std::is_same_v<T, std::vector<PodSet>>) {
    text += "children";  // PodSet is recursive, and is being described already.
  } else if constexpr (is_a<T, std::vector>) {
    describe<typename T::value_type>(text += "list");
  } else if constexpr (is_a<T, FlatMap>) {
    describe<typename T::Entry>(text += "list");
  } else if constexpr (is_a<T, Shared> || is_a<T, std::optional> || is_a<T, std::variant> || is_a<T, std::pair>) {
    describe_all(static_cast<T*>(nullptr));
  } else {
    describe_all(static_cast<decltype(boost::pfr::structure_tie(std::declval<T&>()))*>(nullptr));
  }
  text += ')';
}

}  // namespace

void add_wire_messages(caf::actor_system_config& config) { config.add_message_types<caf::id_block::Wire>(); }

const std::string& wire_protocol() {
  // Raise this when a field's meaning changes. Layout changes alter the checksum automatically.
  static constexpr int version = 1;
  static const auto protocol = [] {
    std::string layout;
    describe<std::variant<PeersJoined, HostScheduler, Hosted, LogUpdate, ScheduleBatch, Proposals>>(layout);
    std::uint32_t checksum = 0;
    for (const unsigned char each : layout) checksum = (checksum * 31) + each;
    return cat(version, ".", checksum);
  }();
  return protocol;
}

caf::error inspect(caf::serializer& sink, Hello& message) { return save_whole(sink, message); }
caf::error inspect(caf::deserializer& source, Hello& message) { return load_whole(source, message); }
caf::error inspect(caf::serializer& sink, Welcome& message) { return save_whole(sink, message); }
caf::error inspect(caf::deserializer& source, Welcome& message) { return load_whole(source, message); }
caf::error inspect(caf::serializer& sink, PeersJoined& message) { return save_whole(sink, message); }
caf::error inspect(caf::deserializer& source, PeersJoined& message) { return load_whole(source, message); }
caf::error inspect(caf::serializer& sink, HostScheduler& message) { return save_whole(sink, message); }
caf::error inspect(caf::deserializer& source, HostScheduler& message) { return load_whole(source, message); }
caf::error inspect(caf::serializer& sink, Hosted& message) { return save_whole(sink, message); }
caf::error inspect(caf::deserializer& source, Hosted& message) { return load_whole(source, message); }
caf::error inspect(caf::serializer& sink, LogUpdate& message) { return save_whole(sink, message); }
caf::error inspect(caf::deserializer& source, LogUpdate& message) { return load_whole(source, message); }
caf::error inspect(caf::serializer& sink, ScheduleBatch& message) { return save_whole(sink, message); }
caf::error inspect(caf::deserializer& source, ScheduleBatch& message) { return load_whole(source, message); }
caf::error inspect(caf::serializer& sink, Proposals& message) { return save_whole(sink, message); }
caf::error inspect(caf::deserializer& source, Proposals& message) { return load_whole(source, message); }

}  // namespace troupe

#include <caf/deserializer.hpp>
#include <caf/sec.hpp>
#include <caf/serializer.hpp>

#include "core/model/fields.hpp"
#include "messages/scheduling.hpp"

// CAF 0.17 cannot inspect std::optional, std::variant or shared values, so this walks them and hands it the leaves.

namespace troupe {
namespace {

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept Leaf = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

struct WireFailure {
  caf::error error;
};

void check(caf::error error) {
  if (error) throw WireFailure{std::move(error)};
}

template <class T>
void save(caf::serializer& sink, const T& value) {
  if constexpr (Leaf<T>) {
    check(sink(const_cast<T&>(value)));  // CAF takes a mutable reference, and does not write through it.
  } else if constexpr (std::is_enum_v<T>) {
    save(sink, static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (is_a<T, std::chrono::duration>) {
    save(sink, value.count());
  } else if constexpr (is_a<T, std::chrono::time_point>) {
    save(sink, value.time_since_epoch());
  } else if constexpr (is_a<T, Shared>) {
    save(sink, *value);
  } else if constexpr (is_a<T, std::optional>) {
    save(sink, value.has_value());
    if (value) save(sink, *value);
  } else if constexpr (is_a<T, std::variant>) {
    save(sink, static_cast<std::uint8_t>(value.index()));
    std::visit([&](const auto& held) { save(sink, held); }, value);
  } else if constexpr (is_a<T, std::vector> || is_a<T, FlatMap>) {
    auto size = value.size();
    check(sink.begin_sequence(size));
    for (const auto& item : value) save(sink, item);
    check(sink.end_sequence());
  } else if constexpr (is_a<T, std::pair>) {
    save(sink, value.first);
    save(sink, value.second);
  } else {
    std::apply([&](const auto&... field) { (save(sink, field), ...); }, tie_fields(value));
  }
}

template <class T>
T load(caf::deserializer& source);

template <class Variant, std::size_t index = 0>
Variant load_alternative(caf::deserializer& source, std::size_t wanted) {
  if constexpr (index == std::variant_size_v<Variant>) {
    throw WireFailure{caf::sec::unknown_type};
  } else {
    if (wanted != index) return load_alternative<Variant, index + 1>(source, wanted);
    return Variant{std::in_place_index<index>, load<std::variant_alternative_t<index, Variant>>(source)};
  }
}

template <class T>
T load(caf::deserializer& source) {
  T value{};
  if constexpr (Leaf<T>) {
    check(source(value));
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(load<std::underlying_type_t<T>>(source));
  } else if constexpr (is_a<T, std::chrono::duration>) {
    value = T{load<typename T::rep>(source)};
  } else if constexpr (is_a<T, std::chrono::time_point>) {
    value = T{load<typename T::duration>(source)};
  } else if constexpr (is_a<T, Shared>) {
    value = load<std::remove_cvref_t<decltype(*value)>>(source);
  } else if constexpr (is_a<T, std::optional>) {
    if (load<bool>(source)) value = load<typename T::value_type>(source);
  } else if constexpr (is_a<T, std::variant>) {
    value = load_alternative<T>(source, load<std::uint8_t>(source));
  } else if constexpr (is_a<T, FlatMap>) {
    value = T{load<std::vector<typename T::Entry>>(source)};
  } else if constexpr (is_a<T, std::vector>) {
    // Nothing is reserved: the size is only the sender's word.
    std::size_t size = 0;
    check(source.begin_sequence(size));
    while (value.size() < size) value.push_back(load<typename T::value_type>(source));
    check(source.end_sequence());
  } else if constexpr (is_a<T, std::pair>) {
    value.first = load<typename T::first_type>(source);
    value.second = load<typename T::second_type>(source);
  } else {
    std::apply([&]<class... Fields>(Fields&... field) { ((field = load<Fields>(source)), ...); }, tie_fields(value));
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
  return guarded([&] { save(sink, message); });
}

template <class Message>
caf::error load_whole(caf::deserializer& source, Message& message) {
  return guarded([&] { message = load<Message>(source); });
}

}  // namespace

caf::error inspect(caf::serializer& sink, LogUpdate& message) { return save_whole(sink, message); }
caf::error inspect(caf::deserializer& source, LogUpdate& message) { return load_whole(source, message); }
caf::error inspect(caf::serializer& sink, Assignment& message) { return save_whole(sink, message); }
caf::error inspect(caf::deserializer& source, Assignment& message) { return load_whole(source, message); }
caf::error inspect(caf::serializer& sink, Proposals& message) { return save_whole(sink, message); }
caf::error inspect(caf::deserializer& source, Proposals& message) { return load_whole(source, message); }

}  // namespace troupe

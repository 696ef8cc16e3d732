#include "adapters/kube/reflector.hpp"

#include "runtime/log.hpp"

namespace troupe {

Reflector::Reflector(Kind kind, ReflectorCache& mirror, std::uint64_t seed)
    : ListWatch{collection_path(info_of(kind).api_version, info_of(kind).plural) + "?",
                std::string{info_of(kind).plural}, mirror.parser, seed},
      kind_{kind},
      mirror_{mirror} {}

void Reflector::reset(bool on) {
  on ? start() : stop();
  mirror_.cache.replace(kind_, {});
  was_listed_ = false;
  unhide();
}

void Reflector::unhide() {
  mirror_.cache.access.hidden &= ~bit_of(kind_);
  mirror_.cache.access.forbidden &= ~bit_of(kind_);
}

void Reflector::add_page(const Field& page) {
  page["items"].for_each([&](const Field& item) {
    if (auto decoded = decode(item.as_root())) listed_.push_back(std::move(*decoded));
  });
}

void Reflector::end_list() {
  log::debug("listed ", listed_.size(), " ", info_of(kind_).plural);
  // Free the parser's page-sized buffers: from now on it parses only watch events.
  mirror_.parser = JsonParser{};
  mirror_.cache.replace(kind_, std::exchange(listed_, {}));
  if (is_hidden()) log::info("troupe can list ", info_of(kind_).plural, " now");
  was_listed_ = true;
  unhide();
}

void Reflector::take(const Field& object, bool removed) {
  if (removed) {
    const auto [ns, name] = ObjectName::of(object);
    mirror_.cache.remove(kind_, cat(ns, ns.empty() ? "" : "/", name));
  } else if (auto decoded = decode(object)) {
    mirror_.cache.put(std::move(*decoded));
  }
}

std::optional<Versioned> Reflector::decode(const Field& object) {
  auto version = object["metadata"]["resourceVersion"].text();
  const auto name = ObjectName::of(object);
  if (name.name.empty()) return std::nullopt;
  try {
    Versioned item{mirror_.decoder.decode(kind_, object, name), std::move(version)};
    if (mirror_.keeps_json && mirror_.keeps_json(item.object)) item.json = object.json();
    return item;
  } catch (const FieldError& error) {
    auto stand_in = mirror_.decoder.salvage(kind_, object, error);
    const auto* known = mirror_.cache.find(kind_, key_of(stand_in));
    if (!known || known->object != stand_in) {
      log::warn("cannot read ", info_of(kind_).name, " ", key_of(stand_in), ": ", error.what());
      mirror_.warnings.push_back(
          {&event::unreadable, stand_in, std::string{"troupe"}, cat("troupe cannot read ", error.what())});
    }
    return Versioned{std::move(stand_in), std::move(version)};
  }
}

bool Reflector::gives_up(const HttpReply& reply, bool lasts) {
  const auto& info = info_of(kind_);
  // A CRD whose conversion webhook is down can fail with any status, and must not block pods that it does not affect.
  const bool is_custom = (bit_of(kind_) & custom_kinds) != 0;
  if (!lasts || info.if_hidden.empty() || (!is_custom && reply.status != 403 && reply.status != 404)) return false;
  // After a 404 its CRD may have been deleted and installed again, with objects that the cache lacks.
  if (was_listed_ && reply.status != 404) return true;
  if (!is_hidden() && !was_listed_) {
    const auto message = cat("cannot list ", info.resource(), ", so ", info.if_hidden, ": ", describe_failure(reply));
    // kube-scheduler's own role may not list Jobs, and few pods depend on one.
    kind_ == Kind::job ? log::info(message) : log::warn(message);
  }
  unhide();
  mirror_.cache.access.hidden |= bit_of(kind_);
  if (reply.status == 403) mirror_.cache.access.forbidden |= bit_of(kind_);
  return true;
}

/// When the server is down every kind fails alike, so optional kinds log only if the failure persists.
bool Reflector::should_log_failure(unsigned failures) const {
  return !is_hidden() && (info_of(kind_).if_hidden.empty() || failures % 8 == 4);
}

}  // namespace troupe

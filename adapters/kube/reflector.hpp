#pragma once

#include "adapters/cache/object_cache.hpp"
#include "adapters/codec/decoder.hpp"
#include "adapters/kube/caller.hpp"
#include "adapters/kube/list_watch.hpp"
#include "core/events/event.hpp"
#include "runtime/jitter.hpp"

namespace troupe {

/// What the reflectors of one adapter share.
struct ReflectorCache {
  ObjectCache cache;
  Decoder decoder;
  JsonParser parser;
  /// Whether an object's whole JSON is to be kept. Unset for none.
  std::function<bool(const Object&)> keeps_json;
  /// Warning events for objects that could not be fully decoded.
  std::vector<Event> warnings;
};

/// Keeps one kind in the cache. After persistent errors, troupe stops waiting for an optional kind. If the kind was
/// listed before, its cached objects stay. Otherwise it is marked in `ClusterAccess::hidden`.
class Reflector final : public ListWatch {
 public:
  Reflector(Kind kind, ReflectorCache& mirror, std::uint64_t seed);

  Kind kind() const { return kind_; }
  /// Removes the kind's objects from the cache, and starts or stops. Cancel the calls in flight first.
  void reset(bool on);

 private:
  void add_page(const Field& page) override;
  void end_list() override;
  void drop_pages() override { listed_.clear(); }
  void take(const Field& object, bool removed) override;
  bool gives_up(const HttpReply& reply, bool lasts) override;
  bool should_log_failure(unsigned failures) const override;

  std::optional<Versioned> decode(const Field& object);
  void unhide();
  bool is_hidden() const { return (mirror_.cache.access.hidden & bit_of(kind_)) != 0; }

  Kind kind_;
  ReflectorCache& mirror_;
  std::vector<Versioned> listed_;
  bool was_listed_ = false;
};

}  // namespace troupe

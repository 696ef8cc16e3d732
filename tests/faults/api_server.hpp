#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "adapters/codec/decoder.hpp"
#include "adapters/kube/transport.hpp"

namespace troupe::test {

using Json = nlohmann::json;

/// A fake API server in memory. It stores plain JSON, and so shares no accounting code with troupe.
class ApiServer {
 public:
  /// By name: there is one namespace for each kind.
  using Collection = std::map<std::string, Json>;

  struct Change {
    std::int64_t version;
    std::string name;
    /// Null if it was removed.
    Json object;
    /// The change as a watch event.
    std::string line;
  };

  WallTime date;
  /// Called with each pod that has just been bound.
  std::function<void(const Json& pod)> on_bind;

  /// Called with each pod that is about to be marked as a victim, or deleted.
  std::function<void(const Json& pod, bool is_delete)> on_eviction;
  /// Called whenever a request has changed a ResourceClaim.
  std::function<void()> on_claim;
  /// An admission policy forbids deleting guarded pods.
  bool guards = true;

  HttpReply answer(const HttpRequest& request);

  /// Sets the UID and creationTimestamp, and replaces any object of the same name.
  void create(Kind kind, Json object);
  /// A merge patch, if the object exists.
  void patch(Kind kind, const std::string& name, const Json& change);
  void remove(Kind kind, const std::string& name);

  const Collection& all(Kind kind) const { return objects_.at(static_cast<std::size_t>(kind)); }
  const std::vector<Change>& history(Kind kind) const { return history_.at(static_cast<std::size_t>(kind)); }
  std::int64_t version() const { return version_; }
  const Json& lease() const { return lease_; }

  struct Target {
    /// Null for discovery, Leases, events and access reviews.
    const KindInfo* kind = nullptr;
    std::string api_version;
    std::string plural;
    std::string name;
    std::string part;
    std::map<std::string, std::string> query;

    static Target of(const std::string& path);
  };

 private:
  struct Listing {
    std::int64_t version;
    std::vector<Json> items;
  };

  HttpReply list(const Target& target);
  HttpReply write_lease(const HttpRequest& request);
  HttpReply write(const HttpRequest& request, const Target& target, Json object);
  HttpReply write_claim(const HttpRequest& request, Json claim, const Json& body);
  HttpReply bind(Json pod, const Json& binding);
  HttpReply end(Kind kind, Json object);
  const Json& store(Kind kind, Json object);

  std::array<Collection, kind_count> objects_;
  std::array<std::vector<Change>, kind_count> history_;
  std::vector<Listing> listings_;
  Json lease_;
  std::int64_t version_ = 1;
};

/// The text at a JSON pointer, or empty.
inline std::string text_at(const Json& object, const char* pointer) {
  const Json::json_pointer at{pointer};
  return object.contains(at) && object[at].is_string() ? object[at].get<std::string>() : "";
}

/// The items of the list at a JSON pointer, if there is one.
inline Json list_at(const Json& object, const char* pointer) {
  return object.value(Json::json_pointer{pointer}, Json::array());
}

inline std::string name_in(const Json& object) { return object.at("metadata").at("name"); }
inline std::int64_t version_in(const Json& object) { return std::stol(text_at(object, "/metadata/resourceVersion")); }

inline constexpr std::string_view foreign_scheduler = "other";
inline bool is_foreign(const Json& pod) { return text_at(pod, "/spec/schedulerName") == foreign_scheduler; }

/// It cannot be deleted while the server `guards`.
inline bool is_guarded(const Json& pod) { return !text_at(pod, "/metadata/annotations/guarded").empty(); }
/// It stays terminating for ever.
inline bool is_sticky(const Json& pod) { return !text_at(pod, "/metadata/annotations/sticky").empty(); }

HttpReply status_reply(int code, std::string_view reason, std::string_view message = "");

}  // namespace troupe::test

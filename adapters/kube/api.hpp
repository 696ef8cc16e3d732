#pragma once

#include <nlohmann/json_fwd.hpp>

#include "adapters/codec/decoder.hpp"
#include "adapters/kube/transport.hpp"
#include "core/model/kind.hpp"
#include "runtime/work_queue.hpp"

// API server paths and error handling.

namespace troupe {

/// The collection, in one namespace unless `ns` is empty.
std::string collection_path(std::string_view api_version, std::string_view plural, std::string_view ns = {});
std::string object_path(Kind kind, std::string_view ns, std::string_view name);
inline std::string pod_path(const Pod& pod) { return object_path(Kind::pod, pod.ns, pod.name); }

/// With a UID precondition, so the request fails with 409 if the object was recreated.
nlohmann::json delete_options(std::string_view uid, bool is_dry_run);
HttpRequest delete_request(std::string path, std::string_view uid, bool is_dry_run = false);

/// A failed reply's Status, or its plain text.
struct ApiError {
  std::string reason;
  std::string message;

  static ApiError of(const HttpReply& reply);
};

/// An error message for a log line or a condition.
std::string describe_failure(const HttpReply& reply);

/// Whether the same request may succeed later: it was throttled or cut off, or the credentials were stale.
inline bool is_transient(const HttpReply& reply) {
  return reply.status == 0 || reply.status == 401 || reply.status == 408 || reply.status == 429 || reply.status >= 500;
}

/// Whether a write that failed may have been applied anyway.
inline bool may_have_landed(const HttpReply& reply) {
  return reply.status == 0 ? reply.sent : reply.status == 408 || reply.status >= 500;
}

/// How long such a write may still be applied. The API server abandons a request after 60 s.
inline constexpr Duration doubt_lasts = 65s;

/// Admission runs before the write, so one that a webhook stopped was not applied, whatever the status code.
bool is_stopped_by_webhook(const HttpReply& reply);

/// Whether the API server itself says that the object does not exist. The bare 404 of a proxy, or of a server that has
/// just started, does not count.
bool says_not_found(const HttpReply& reply);

/// The string at `section.key` in a reply's JSON body, or empty. An empty `section` means the top level.
std::string text_in(const HttpReply& reply, std::string_view section, std::string_view key);

/// Text that is not UTF-8, as a proxy's error page may be, is repaired rather than refused.
std::string to_body(const nlohmann::json& json);
std::string to_ordered_body(const nlohmann::ordered_json& json);

inline constexpr std::string_view merge_patch = "application/merge-patch+json";
inline constexpr std::string_view strategic_merge_patch = "application/strategic-merge-patch+json";

inline constexpr RetryPolicy write_retries{.first = 100ms, .most = 10s, .per_second = 200, .burst = 500};

/// Tells a persistent error from a brief one, such as a restarting API server returns.
class FailureStreak {
 public:
  static constexpr Duration long_enough = 2s;

  /// Records a failure, and returns whether they have gone on for `long_enough`.
  bool add(Instant now) {
    began_ = std::min(began_, now);
    return now - began_ >= long_enough;
  }
  void end() { began_ = never; }

 private:
  Instant began_ = never;
};

/// Logs a recurring failure at most every few seconds.
class FailureLog {
 public:
  void note(std::string_view what, const HttpReply& reply, Instant now);

 private:
  Instant quiet_until_ = Instant::min();
};

/// The minor version in a reply to GET /version.
std::optional<std::int32_t> kubernetes_version_in(const HttpReply& reply);

HttpRequest lift_queue_gate_request(const Pod& pod);

}  // namespace troupe

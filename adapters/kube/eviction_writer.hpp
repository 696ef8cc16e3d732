#pragma once

#include <map>

#include "adapters/cache/object_cache.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "core/binding/writes.hpp"
#include "runtime/environment.hpp"

namespace troupe {

struct OpenEviction {
  enum class Step : std::uint8_t { await_permission, mark, remove, await_watch };

  Eviction eviction;
  Step step = Step::await_permission;
};

/// By victim UID: evictions that the watch has not shown and that have not definitely failed. Survives an adapter
/// crash. Sorted, so that the next adapter resumes them in a deterministic order.
using OpenEvictions = std::map<std::string, OpenEviction>;

/// Sets the DisruptionTarget condition on each victim and then deletes it, or uses the Eviction API.
class EvictionWriter final : public Caller {
 public:
  /// Resumes the evictions that an earlier writer left open.
  EvictionWriter(OpenEvictions& open, const ObjectCache& cache, const Environment& environment, Instant now);

  /// The eviction does not start until the next `release`.
  void add(Eviction eviction);
  /// Starts the waiting evictions, or fails them if troupe may not bind pods.
  void release(bool may_bind, Instant now);
  /// Call it for each pod event from the cache.
  void pod_changed(const Pod& pod, bool removed);
  void clear();

  /// The open evictions. Drops those whose victim is gone, so call it only when the cache is synced.
  std::vector<Eviction> unsettled();
  std::vector<EvictionResult> take_results() { return std::exchange(results_, {}); }

  Instant next_due() const override { return queue_.next_due(); }
  std::optional<Call> next_call(Instant now) override;

 private:
  void on_reply(const std::string& uid, const HttpReply& reply, Instant now);

  OpenEvictions& open_;
  const ObjectCache& cache_;
  const Environment& environment_;
  WorkQueue<std::string> queue_{write_retries};
  std::vector<std::string> unreleased_;
  std::vector<EvictionResult> results_;
  FailureLog failures_;
};

}  // namespace troupe

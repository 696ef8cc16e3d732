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

/// By victim UID: evictions that are neither seen on the watch nor surely failed. It outlives an adapter that crashes.
/// Sorted, so that the next adapter takes them up in the same order in every run.
using OpenEvictions = std::map<std::string, OpenEviction>;

/// Marks each victim and then deletes it, or asks the Eviction API.
class EvictionWriter final : public Caller {
 public:
  /// Takes up the evictions that an earlier writer left open.
  EvictionWriter(OpenEvictions& open, const ObjectCache& cache, const Environment& environment, Instant now);

  /// It waits for the next `release`.
  void add(Eviction eviction);
  /// Starts those that wait, or refuses them if troupe may not bind.
  void release(bool may_bind, Instant now);
  /// From the cache.
  void pod_changed(const Pod& pod, bool removed);
  void clear();

  /// Drops those whose victim is gone, so call it only when the cache is whole.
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

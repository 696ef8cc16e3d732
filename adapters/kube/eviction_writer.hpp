#pragma once

#include <map>
#include <set>

#include "adapters/cache/object_cache.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "core/binding/writes.hpp"
#include "runtime/environment.hpp"

namespace troupe {

/// A plan goes through its steps together, so that nothing is marked unless all may go, and nothing goes unless all are
/// marked.
struct OpenPlan {
  enum class Step : std::uint8_t { await_permission, dry_run, mark, ask, remove };

  /// By victim UID.
  std::map<std::string, Eviction> evictions;
  Step step = Step::await_permission;
  /// The victims for which the step is not done yet.
  std::set<std::string> left;
};

/// Evictions that the watch has not shown and that have not definitely failed. Survives an adapter crash. Sorted, so
/// that the next adapter resumes them in a deterministic order.
struct OpenEvictions {
  std::map<std::uint64_t, OpenPlan> plans;
  std::uint64_t last_plan = 0;
  /// By victim UID.
  std::map<std::string, Eviction> deleted;
};

/// Sets the DisruptionTarget condition on each victim and then deletes it, or uses the Eviction API.
class EvictionWriter final : public Caller {
 public:
  /// Resumes the evictions that an earlier writer left open.
  EvictionWriter(OpenEvictions& open, const ObjectCache& cache, const Environment& environment, Instant now);

  /// The plan does not start until the next `release`.
  void add(EvictionPlan plan);
  /// Starts the waiting evictions, or fails them if troupe may not bind pods.
  void release(bool may_bind, Instant now);
  /// Call it for each pod event from the cache.
  void pod_changed(const Pod& pod, bool removed);
  void clear();

  /// The open evictions. Drops those whose victim is gone, so call it only when the cache is synced.
  std::vector<EvictionPlan> unsettled();
  std::vector<EvictionResult> take_results() { return std::exchange(results_, {}); }

  Instant next_due() const override { return queue_.next_due(); }
  std::optional<Call> next_call(Instant now) override;

 private:
  /// A plan's number and a victim's UID.
  using Key = std::pair<std::uint64_t, std::string>;

  void on_reply(const Key& key, const HttpReply& reply, Instant now);
  bool is_worth_retrying(const Key& key, const OpenPlan& plan, const HttpReply& reply) const;
  void advance(std::uint64_t number, Instant now);
  void call_off(std::uint64_t number, const std::string& refused, const std::string& why);

  OpenEvictions& open_;
  const ObjectCache& cache_;
  const Environment& environment_;
  WorkQueue<Key> queue_{write_retries};
  std::vector<std::uint64_t> unreleased_;
  std::vector<EvictionResult> results_;
  FailureLog failures_;
};

}  // namespace troupe

#pragma once

namespace troupe {

/// The ways in which a pod may make room for itself.
struct EvictionRights {
  /// From queues that are above their share.
  bool reclaim = false;
  /// From pods of lower priority.
  bool preempt = false;
  /// From those in its own quota, which does not take DefaultPreemption.
  bool preempt_in_quota = false;

  bool any() const { return reclaim || preempt || preempt_in_quota; }
  bool operator==(const EvictionRights&) const = default;
};

}  // namespace troupe

#pragma once

#include "core/ledger/ledger.hpp"

namespace troupe {

/// Where a source puts a pod in its order. Lower goes first, and none is negative.
using VictimRank = std::int64_t;

/// What evicting some pods costs. Lower is better, compared field by field.
struct VictimCost {
  /// Pods beyond what their disruption budgets allow.
  std::int32_t over_budget = 0;
  /// The highest that the source gave one of them.
  VictimRank rank = 0;
  /// A workload goes whole, and not only members that it can spare.
  bool ends_workload = false;
  /// The highest of their workloads'.
  std::int32_t priority = std::numeric_limits<std::int32_t>::min();
  /// Their requests, each resource weighed by how little of it the cluster has.
  Int128 size = 0;
  std::int64_t priority_sum = 0;
  std::int64_t pods = 0;
  /// Grows with how long the oldest of those with the highest priority has run.
  std::int64_t age = std::numeric_limits<std::int64_t>::min();

  auto operator<=>(const VictimCost&) const = default;
  void add(const VictimCost& other);
};

/// Gives the costs of single pods.
class VictimScale {
 public:
  VictimScale(const Ledger& ledger, bool as_kube_scheduler);

  /// Of the pod by itself, whatever its gang says.
  VictimCost cost_of(const PodRecord& record) const;
  /// No set of victims that has the pod costs less.
  VictimCost least_cost_with(const PodRecord& record) const;

 private:
  Int128 size_of(const Resources& resources) const;

  const QueueTree& tree_;
  bool as_kube_scheduler_;
  /// By resource, the size of one unit.
  Resources units_;
};

/// All that sources read of a placed pod, so that one answer serves all pods that agree in it.
struct VictimClass {
  const QueueNode* queue = nullptr;
  /// Null if the pod is non-preemptible there.
  const QuotaNode* quota = nullptr;
  /// Its gang, if that may be released.
  const Gang* releasable = nullptr;
  std::int32_t workload_priority = 0;
  std::int32_t pod_priority = 0;
  /// Its replacement could preempt in any queue.
  bool preempts_anywhere = false;
  /// It is another scheduler's, or critical.
  bool is_off_limits_to_queues = false;
  /// It passed the reservation on a limit, and has broken that.
  bool has_overrun = false;

  static VictimClass of(const Ledger& ledger, const PodRecord& record);
  bool operator==(const VictimClass&) const = default;
};

}  // namespace troupe

#pragma once

#include "core/placement/profile.hpp"
#include "core/planning/request.hpp"
#include "core/planning/victim.hpp"

namespace troupe {

/// What evicting some pods costs. Lower is better, compared field by field.
struct VictimCost {
  /// Pods beyond what their disruption budgets allow.
  std::int32_t over_budget = 0;
  /// The highest that the source gave one of them.
  std::int32_t rank = 0;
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

/// Pods that are evicted together: one that its gang can spare or that is in none, or all that is left of a gang.
struct VictimGroup {
  /// With the rows that they are on.
  absl::InlinedVector<std::pair<const PodRecord*, NodeId>, 1> pods;
  bool is_whole_gang = false;
  VictimCost cost;

  const PodRecord& first() const { return *pods.front().first; }
};
using VictimGroups = std::vector<VictimGroup>;

/// Says whom one cause of eviction may take. The search, and what holds for every cause, are in VictimSet.
class VictimSource {
 public:
  VictimSource() = default;
  VictimSource(const VictimSource&) = delete;
  VictimSource& operator=(const VictimSource&) = delete;
  virtual ~VictimSource() = default;

  /// Lower ranks go first. Nothing if it may not take the pod.
  virtual std::optional<std::int32_t> rank_of(const PodRecord& record) const = 0;
  /// One of the groups that it may not take together with the others, or null. All are still in the ledger.
  virtual const VictimGroup* refusal(std::span<const VictimGroup> /*groups*/) const { return nullptr; }
  virtual EvictionCause cause_of(const PodRecord& /*record*/) const { return EvictionCause::preempt; }

  /// Victims are weighed as kube-scheduler does: not by size or by whether their gang can spare them, and with
  /// terminating pods as victims like any other. Otherwise terminating pods count as gone.
  bool as_kube_scheduler = false;
  bool weighs_budgets = true;
  /// Set if the victims may be needed for this quota's limits.
  const QuotaNode* quota = nullptr;
};

/// What the request may take, in the order in which to try: from its quota, then by reclaim and priority.
/// The request must outlive them, and the queues' shares must be up to date.
std::vector<std::unique_ptr<VictimSource>> victim_sources(const Ledger& ledger, const Request& request,
                                                          EvictionRights rights);

/// The pods of a quota that uses more than its runtime.
std::unique_ptr<VictimSource> revocation_source(const Ledger& ledger, const QuotaNode& quota);

/// Whether other queues could reclaim from it.
bool is_donor(const QueueNode& queue);
/// Whether there are pods that the request could preempt, judged by priorities alone.
bool has_lower_priorities(const Ledger& ledger, Workload workload);

}  // namespace troupe

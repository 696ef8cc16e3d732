#pragma once

#include "core/placement/profile.hpp"
#include "core/planning/request.hpp"
#include "core/planning/victim.hpp"
#include "core/planning/victim_cost.hpp"

namespace troupe {

/// Pods that are evicted together: one that its gang can spare or that is in none, or all that is left of a part or a
/// gang.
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

  /// Nothing if it may not take such a pod.
  virtual std::optional<VictimRank> rank_of(const VictimClass& victim) const = 0;
  /// One of the groups that it may not take together with the others, or null. All are still in the ledger.
  virtual const VictimGroup* refusal(std::span<const VictimGroup> /*groups*/) const { return nullptr; }
  virtual EvictionCause cause_of(const VictimClass& /*victim*/) const { return EvictionCause::preempt; }

  /// Victims are weighed as kube-scheduler does: not by size or by whether their gang can spare them, and with
  /// terminating pods as victims like any other. Otherwise terminating pods count as gone.
  bool as_kube_scheduler = false;
  bool weighs_budgets = true;
  /// Set if the victims may be needed for this quota's limits.
  const QuotaNode* quota = nullptr;
  /// The gang that asks, whose own members it never takes.
  const Gang* own_gang = nullptr;
};

/// What the request may take, in the order in which to try: from its quota, then by reclaim, priority and release.
/// The request must outlive them, and the queues' shares must be up to date.
std::vector<std::unique_ptr<VictimSource>> victim_sources(const Ledger& ledger, const Request& request,
                                                          EvictionRights rights);

/// The pods of a quota that uses more than its runtime.
std::unique_ptr<VictimSource> revocation_source(const QuotaNode& quota);

inline bool may_take_overruns(const Ledger& ledger, Workload workload) {
  return ledger.reserved().workload == workload.key() && ledger.has_overruns();
}

/// Whether there are pods that the request could preempt, judged by priorities alone.
bool has_lower_priorities(const Ledger& ledger, Workload workload);

}  // namespace troupe

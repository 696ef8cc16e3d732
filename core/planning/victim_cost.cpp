#include "core/planning/victim_cost.hpp"

#include "core/ledger/run_time.hpp"

namespace troupe {
namespace {

/// Makes every priority positive, so that more victims never sum to less.
constexpr std::int64_t priority_offset = std::int64_t{1} << 31U;

}  // namespace

VictimScale::VictimScale(const Ledger& ledger, bool as_kube_scheduler)
    : tree_{ledger.queues().tree()}, as_kube_scheduler_{as_kube_scheduler} {
  for (ResourceId id = pod_slots + 1; id < tree_.allocatable().size() && !as_kube_scheduler; ++id) {
    if (tree_.allocatable()[id] > 0) units_.at(id) = (Int128{1} << 80U) / tree_.allocatable()[id];
  }
}

Int128 VictimScale::size_of(const Resources& resources) const {
  Int128 size = 0;
  for (ResourceId id = 0; id < units_.size(); ++id)
    size += std::min(resources[id], tree_.allocatable()[id]) * units_[id];
  return size;
}

VictimCost VictimScale::cost_of(const PodRecord& record) const {
  const auto& pod = *record.pod;
  VictimCost cost{.priority = Workload{record}.priority(),
                  .priority_sum = pod.priority + priority_offset,
                  .pods = 1,
                  .age = -pod.started.time_since_epoch().count()};
  if (as_kube_scheduler_) return cost;
  cost.ends_workload = !record.gang || record.gang->members <= record.gang->spec.root.min;
  cost.size = size_of(tree_.names().resources_of(record));
  // Pods that have not started are younger than all that have, and among themselves go by creation.
  if (pod.started == WallTime::max()) cost.age = (cost.age / 2) - pod.created.time_since_epoch().count();
  return cost;
}

VictimCost VictimScale::least_cost_with(const PodRecord& record) const {
  auto cost = cost_of(record);
  const auto* gang = record.is_placed() ? record.gang : nullptr;
  if (!gang || (gang->filled() > gang->spec.root.min && !gang->spec.root.is_evicted_whole)) return cost;
  cost.ends_workload = !as_kube_scheduler_;
  cost.size = size_of(gang->placed_resources);
  cost.pods = std::ssize(gang->placed);
  cost.priority_sum = cost.pods * (gang->member_priorities.begin()->first + priority_offset);
  return cost;
}

void VictimCost::add(const VictimCost& other) {
  over_budget += other.over_budget;
  rank = std::max(rank, other.rank);
  ends_workload |= other.ends_workload;
  std::tie(priority, age) = std::max(std::pair{priority, age}, std::pair{other.priority, other.age});
  size += other.size;
  priority_sum += other.priority_sum;
  pods += other.pods;
}

VictimClass VictimClass::of(const Ledger& ledger, const PodRecord& record) {
  const auto& pod = *record.pod;
  const Workload workload{record};
  const auto* quota = ledger.quotas().home_of(pod);
  return {workload.queue(),
          quota && !is_pinned(pod) ? quota : nullptr,
          record.gang && record.gang->is_releasable ? record.gang : nullptr,
          workload.priority(),
          pod.priority,
          workload.names_no_queue() && !pod.never_preempts,
          !record.served || pod.membership->critical,
          overruns_at(record) <= ledger.date()};
}

}  // namespace troupe

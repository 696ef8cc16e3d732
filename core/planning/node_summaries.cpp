#include "core/planning/node_summaries.hpp"

namespace troupe {

void NodeSummaries::refresh() {
  const auto& queues = ledger_.queues();
  const std::tuple basis{queues.gangs_version(), ledger_.quotas().generation(), queues.tree().shape_version(),
                         queues.tree().allocatable()};
  if (std::exchange(basis_, basis) != basis || scales_.empty()) {
    ++generation_;
    tables_ = {};
    classes_.clear();
    class_ids_.clear();
    scales_.clear();
    for (const bool as_kube_scheduler : {true, false}) scales_.emplace_back(ledger_, as_kube_scheduler);
  }
  for (auto& table : tables_) table.resize(ledger_.nodes().row_count());
}

void NodeSummaries::sum_up(NodeId node, bool as_kube_scheduler, Summary& summary) {
  auto& names = ledger_.queues().tree().names();
  summary.version = ledger_.nodes().version(node);
  summary.parts.clear();
  summary.leaving.clear();
  summary.leaving_devices = 0;
  for (const auto* record : ledger_.nodes().records_on(node)) {
    // Bounds are asked of what the fit filter counts, and of what quotas do.
    auto resources = names.resources_of(*record);
    if (record->charge) resources.raise_to(names.resources_of(record->pod->demand->requests));
    const bool is_gone = record->is_leaving && !as_kube_scheduler;
    std::int64_t devices = 0;
    for (const auto* claim : record->charge ? ledger_.claims().of(*record->pod) : ClaimUsage::States{})
      devices += claim->allocation() ? std::ssize((*claim->allocation())->results) : 0;
    if (is_gone) {
      summary.leaving.add(resources);
      summary.leaving_devices += devices;
    }
    if (is_gone || !ledger_.may_evict(*record)) continue;
    const auto [known, is_new] = class_ids_.try_emplace(VictimClass::of(ledger_, *record), classes_.size());
    if (is_new) classes_.push_back(known->first);
    const auto cost = scales_[as_kube_scheduler ? 0 : 1].cost_of(*record);
    const auto found = std::ranges::find(summary.parts, known->second, &Part::class_id);
    auto& part = found == summary.parts.end() ? summary.parts.emplace_back(known->second, cost) : *found;
    part.least.ends_workload &= cost.ends_workload;
    part.least.size = std::min(part.least.size, cost.size);
    part.least.age = std::min(part.least.age, cost.age);
    if (!record->is_leaving) part.least_staying_age = std::min(part.least_staying_age, cost.age);
    part.sum.add(resources);
    part.largest.raise_to(resources);
    part.most_devices = std::max(part.most_devices, devices);
    part.ages.insert(std::ranges::upper_bound(part.ages, cost.age), cost.age);
  }
}

}  // namespace troupe

#include "core/explain/eviction_preview.hpp"

namespace troupe {

void EvictionPreview::follow(const LogSpan& span) {
  if (span.entries->empty()) return;
  scheduler_.follow(span);
  is_stale_ = true;
}

std::vector<PlannedEviction> EvictionPreview::take_new(const Ledger& ledger, WallTime now) {
  is_stale_ = false;
  absl::erase_if(told_, [&](const std::string& uid) { return !ledger.find_pod(uid); });
  std::set<const Pod*, MemberOrder> pending;
  ledger.for_each_pod([&](const PodRecord& record) {
    if (record.is_pending() && !record.is_queued()) pending.insert(record.pod.get());
  });
  std::vector<Unit> units;
  units.reserve(pending.size());
  for (const auto* pod : pending) units.push_back({pod->uid});
  const Cycle cycle{.now = now, .budget = std::numeric_limits<std::uint64_t>::max(), .is_first = true};
  const auto result = scheduler_.propose(units, &cycle, false);
  scheduler_.leave_queues();

  std::vector<PlannedEviction> evictions;
  for (const auto& proposal : result.proposals) {
    for (const auto& [uid, cause] : proposal.victims) {
      const auto& victim = *ledger.find_pod(uid)->pod;
      // One with no node yet would never have been bound.
      if (victim.node.empty() || victim.terminating || !told_.insert(uid).second) continue;
      const Workload preemptor{*ledger.find_pod(proposal.decisions.front().uid)};
      evictions.push_back({victim.full_name(), victim.node, preemptor.full_name(), std::string{name_of(cause)}});
    }
  }
  return evictions;
}

}  // namespace troupe

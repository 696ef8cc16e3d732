#include "core/planning/quota_units.hpp"

#include <ranges>

#include "core/placement/quota_admission.hpp"
#include "core/planning/victim_search.hpp"

namespace troupe {

QuotaUnits::QuotaUnits(const Ledger& ledger, std::vector<const Pod*> pods, MayEvict may_evict)
    : ledger_{ledger}, pods_{std::move(pods)}, may_evict_{std::move(may_evict)} {
  std::erase_if(pods_, [&](const Pod* pod) { return pod->terminating || !may_evict_(*pod); });
  std::ranges::sort(pods_, is_more_important);
}

std::optional<VictimUnit> QuotaUnits::next() {
  while (!pods_.empty()) {
    const auto* pod = pods_.back();
    pods_.pop_back();
    if (given_.contains(pod)) continue;
    VictimUnit unit{ledger_.find_pod(pod->uid)->gang, {pod}};
    if (unit.gang) {
      auto& lacking = gangs_.try_emplace(unit.gang, unit.gang->shortfall()).first->second;
      auto without = lacking;
      without.count(*pod, -1);
      unit.whole = without.size() > 0;
      if (!unit.whole) lacking = std::move(without);
    }
    if (unit.whole) {
      unit.pods.clear();
      std::ranges::copy_if(unit.gang->placed, std::back_inserter(unit.pods),
                           [&](const Pod* member) { return !given_.contains(member); });
      given_.insert(unit.pods.begin(), unit.pods.end());
      if (!std::ranges::all_of(unit.pods, [&](const Pod* member) { return may_evict_(*member); })) continue;
      std::ranges::sort(unit.pods, MemberOrder{});
    }
    given_.insert(pod);
    return unit;
  }
  return std::nullopt;
}

std::optional<QuotaUnits> quota_units_for(const Ledger& ledger, const Request& request,
                                          std::span<const Pod* const> members) {
  const auto& lowest = **std::ranges::min_element(members, {}, &Pod::priority);
  const auto* quota = quota_with_candidates(ledger, lowest);
  if (!quota || std::ranges::any_of(members, [&](const Pod* pod) { return ledger.quotas().home_of(*pod) != quota; }))
    return std::nullopt;
  const auto& own = *request.gang;
  const bool is_within_share = request.is_within_share(*own.queue);
  const auto may_evict = [&ledger, &own, quota, is_within_share, priority = lowest.priority](const Pod& pod) {
    if (pod.priority >= priority || !is_candidate_in(*quota, ledger, pod)) return false;
    const auto* gang = ledger.find_pod(pod.uid)->gang;
    // A victim that could preempt or reclaim in return would start a loop.
    return !gang || (gang != &own && gang->priority() <= own.priority() &&
                     (gang->queue == own.queue || is_within_share) && ledger.queues().may_evict(pod));
  };
  std::vector<const Pod*> pods;
  ledger.nodes().for_each_pod([&](const Pod& pod, NodeId) {
    if (may_evict(pod)) pods.push_back(&pod);
  });
  return QuotaUnits{ledger, std::move(pods), may_evict};
}

std::vector<VictimUnit> plan_revocation(const Ledger& ledger, const QuotaNode& quota,
                                        const std::vector<const Pod*>& pods) {
  const auto& usage = ledger.quotas();
  std::vector<Int128> excess;
  excess.reserve(quota.dimensions.size());
  for (const auto& dimension : quota.dimensions) excess.push_back(dimension.used.all - dimension.runtime());
  const auto count = [&](std::span<const Pod* const> some, int change) {
    for (const auto* pod : some) {
      for (std::size_t i = 0; i < excess.size(); ++i)
        excess[i] += Int128{change} * usage.amount_of(*pod, quota.dimensions[i].resource);
    }
  };
  const auto is_within = [&] { return std::ranges::all_of(excess, [](Int128 amount) { return amount <= 0; }); };
  for (const auto* pod : pods) count({&pod, 1}, pod->terminating ? -1 : 0);

  QuotaUnits source{ledger, pods, [&](const Pod& pod) { return is_candidate_in(quota, ledger, pod); }};
  std::vector<VictimUnit> units;
  while (!is_within()) {
    auto unit = source.next();
    if (!unit) return units;
    count(units.emplace_back(std::move(*unit)).pods, -1);
  }
  absl::flat_hash_set<const Gang*> going_whole;
  for (auto& unit : std::views::reverse(units)) {
    if (going_whole.contains(unit.gang)) continue;
    count(unit.pods, +1);
    if (is_within()) {
      unit.pods.clear();
    } else {
      count(unit.pods, -1);
      if (unit.whole) going_whole.insert(unit.gang);
    }
  }
  std::erase_if(units, [](const VictimUnit& unit) { return unit.pods.empty(); });
  return units;
}

}  // namespace troupe

#include "core/placement/quota_admission.hpp"

#include <ranges>

namespace troupe {
namespace {

using Check = OverLimit::Check;

/// How much of the resource the pod could free by preempting within its own quota.
Int128 evictable(const CycleState& state, const QuotaNode& home, const std::string& resource) {
  const auto own = std::ranges::find(home.dimensions, resource, &QuotaResource::resource);
  Int128 sum = 0;
  if (own == home.dimensions.end()) return sum;
  for (const auto& [priority, amount] : own->own_preemptible) sum += priority < state.pod.priority ? amount : 0;
  return sum;
}

/// The quota's usage, plus the other nominated pods that count against this pod.
Int128 taken_of(const CycleState& state, const QuotaResource& dimension, Int128 Tally::* part, std::int64_t asked) {
  auto taken = dimension.used.*part + held_from(state.yields, dimension.reserved.*part, dimension.awaited.*part);
  if (state.ledger.quotas().is_planning_evictions()) taken -= dimension.leaving.*part;
  if (dimension.nominees.empty()) return taken;
  for (const auto& [priority, tally] : dimension.nominees)
    taken += state.yields != Yields::to_priority || priority >= state.pod.priority ? tally.*part : 0;
  return state.ledger.nomination_of(state.pod.uid).empty() ? taken : taken - asked;
}

std::optional<OverLimit> run_check(Check check, const CycleState& state, const QuotaNode& home, const QuotaNode& quota,
                                   bool evicting, bool by_max) {
  const auto& usage = state.ledger.quotas();
  const bool of_pinned = check == Check::quota_min;
  const auto asked_of = [&](const QuotaResource& dimension) {
    return home.object->spec.max.contains(dimension.resource) ? usage.amount_of(state.pod, dimension.resource) : 0;
  };
  const auto taken = [&](const QuotaResource& dimension) {
    return taken_of(state, dimension, of_pinned ? &Tally::pinned : &Tally::all, asked_of(dimension)) -
           (evicting && !of_pinned ? evictable(state, home, dimension.resource) : 0);
  };
  const auto limit = [&](const QuotaResource& dimension) -> Int128 {
    if (of_pinned) return dimension.min;
    return by_max || (check == Check::quota_ancestor && !usage.args().checks_parents.has_value())
               ? dimension.max
               : usage.limit_of(quota, dimension);
  };
  const auto excess = [&](const QuotaResource& dimension) -> Int128 {
    const auto asked = asked_of(dimension);
    if (of_pinned ? !dimension.has_min : check == Check::quota_ancestor && asked == 0) return 0;
    return std::max<Int128>(0, taken(dimension) + asked - limit(dimension));
  };
  const auto first =
      std::ranges::find_if(quota.dimensions, [&](const QuotaResource& each) { return excess(each) > 0; });
  if (first == quota.dimensions.end()) return std::nullopt;
  auto& names = state.ledger.queues().tree().names();
  return OverLimit{check,
                   names.resources_of(home.amounts(asked_of)),
                   quota.name,
                   names.id_of(first->resource),
                   names.resources_of(quota.amounts(taken)),
                   names.resources_of(quota.amounts(limit)),
                   names.resources_of(quota.amounts(excess))};
}

std::optional<OverLimit> run_checks(const CycleState& state, const QuotaNode& home, bool evicting, bool by_max) {
  auto refusal = run_check(Check::quota, state, home, home, evicting, by_max);
  if (!refusal && is_pinned(state.pod)) refusal = run_check(Check::quota_min, state, home, home, evicting, by_max);
  if (!state.ledger.quotas().args().checks_parents.value_or(true)) return refusal;
  for (const auto* level = home.parent; !refusal && !level->is_top(); level = level->parent)
    refusal = run_check(Check::quota_ancestor, state, home, *level, evicting, by_max);
  return refusal;
}

/// Runtimes can leave every quota short of its first gang on an idle cluster.
bool may_pass_runtime(const CycleState& state, const QuotaNode& home) {
  const auto& ledger = state.ledger;
  if (ledger.quotas().is_planning_evictions() ||
      (home.assigned > 0 && !state.pod.membership->names_a_group() && !ledger.store().gang_owner_of(state.pod)) ||
      !is_overdue_in_quota(ledger, state.pod))
    return false;
  const auto* gang = ledger.find_pod(state.pod.uid)->gang;
  const auto has_nominees = [](const QuotaResource& dimension) { return !dimension.nominees.empty(); };
  return (!gang || (!gang->is_met() && home.assigned <= std::ssize(gang->placed))) &&
         std::ranges::none_of(home.dimensions, has_nominees);
}

}  // namespace

bool is_overdue_in_quota(const Ledger& ledger, const Pod& pod) {
  const auto* record = ledger.quotas().tree() ? ledger.find_pod(pod.uid) : nullptr;
  return record && overdue_in_quota_at(ledger, *record) <= ledger.date();
}

std::string quota_message(const Ledger& ledger, const QuotaNode& home, const OverLimit& over) {
  const auto& names = ledger.queues().tree().names();
  const auto list = [&](const Resources& resources) {
    return amounts_text(names.amounts_of(resources), ":", "<empty>");
  };
  const auto excess = names.amounts_of(over.excess);
  const auto tail = cat(list(over.used), ", pod's request: ", list(over.requested), ", exceedDimensions: [",
                        join(std::views::keys(excess), " "), "]");
  if (over.check == Check::quota_min)
    return cat("Insufficient non-preemptible quotas, quotaName: ", home.name, ", min: ", list(over.limits),
               ", nonPreemptibleUsed: ", tail);
  auto path = home.name;
  for (const auto* level = &home; level->name != over.owner; level = level->parent)
    path = cat(level->parent->name, " ", path);
  return cat("Insufficient quotas, ",
             over.check == Check::quota ? cat("quotaName: ", path) : cat("quotaNameTopo: [", path, "]"),
             ", runtime: ", list(over.limits), ", used: ", tail);
}

std::optional<OverLimit> check_quota(const CycleState& state, const QuotaNode& home, bool evicting) {
  return run_checks(state, home, evicting, !evicting && may_pass_runtime(state, home));
}

bool is_held_by_max(const CycleState& state, const QuotaNode& home) {
  return run_checks(state, home, false, true).has_value();
}

const QuotaNode* quota_with_candidates(const Ledger& ledger, const Pod& pod) {
  const auto& usage = ledger.quotas();
  const auto* home = usage.home_of(pod);
  const bool has_candidates = home && home->attached && !pod.never_preempts && !home->preemptible.empty() &&
                              home->preemptible.begin()->first < pod.priority;
  return has_candidates && (home->name != default_quota || usage.args().preempts_in_default) ? home : nullptr;
}

bool awaits_quota_victims(const Ledger& ledger, const Pod& pod) {
  const auto* home = ledger.nomination_of(pod.uid).empty() ? nullptr : ledger.quotas().home_of(pod);
  return home && home->leaving > 0;
}

}  // namespace troupe

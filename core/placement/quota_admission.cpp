#include "core/placement/quota_admission.hpp"

#include <ranges>

namespace troupe {
namespace {

using Check = QuotaRefusal::Check;

/// What the pod's own quota would free of the resource.
Int128 evictable(const CycleState& state, const QuotaNode& home, const std::string& resource) {
  const auto own = std::ranges::find(home.dimensions, resource, &QuotaResource::resource);
  Int128 sum = 0;
  if (own == home.dimensions.end()) return sum;
  for (const auto& [priority, amount] : own->own_preemptible) sum += priority < state.pod.priority ? amount : 0;
  return sum;
}

/// With the nominees that the pod must make way for, itself excepted.
Int128 taken_of(const CycleState& state, const QuotaResource& dimension, Int128 Tally::* part, std::int64_t asked) {
  auto taken = dimension.used.*part;
  if (dimension.nominees.empty()) return taken;
  for (const auto& [priority, tally] : dimension.nominees)
    taken += state.yields_to_all || priority >= state.pod.priority ? tally.*part : 0;
  return state.ledger.nomination_of(state.pod.uid).empty() ? taken : taken - asked;
}

std::optional<QuotaRefusal> run_check(Check check, const CycleState& state, const QuotaNode& home,
                                      const QuotaNode& quota, bool evicting) {
  const auto& usage = state.ledger.quotas();
  const bool of_pinned = check == Check::non_preemptible;
  const auto asked_of = [&](const QuotaResource& dimension) {
    return home.object->spec.max.contains(dimension.resource) ? usage.amount_of(state.pod, dimension.resource) : 0;
  };
  const auto taken = [&](const QuotaResource& dimension) {
    return taken_of(state, dimension, of_pinned ? &Tally::pinned : &Tally::all, asked_of(dimension)) -
           (evicting && !of_pinned ? evictable(state, home, dimension.resource) : 0);
  };
  const auto limit = [&](const QuotaResource& dimension) -> Int128 {
    if (of_pinned) return dimension.min;
    return check == Check::ancestor && !usage.args().checks_parents.has_value() ? dimension.max
                                                                                : usage.limit_of(quota, dimension);
  };
  Amounts excess;
  for (const auto& dimension : quota.dimensions) {
    const auto asked = asked_of(dimension);
    if (of_pinned ? !dimension.has_min : check == Check::ancestor && asked == 0) continue;
    const auto over = taken(dimension) + asked - limit(dimension);
    if (over > 0) excess[dimension.resource] = saturated(over);
  }
  if (excess.empty()) return std::nullopt;
  return QuotaRefusal{check, &home, &quota, quota.amounts(limit), quota.amounts(taken), std::move(excess)};
}

}  // namespace

std::string QuotaRefusal::message(const QuotaUsage& usage, const Pod& pod) const {
  const auto list = [](const Amounts& amounts) { return amounts_text(amounts, ":", "<empty>"); };
  const auto tail = cat(list(used), ", pod's request: ", list(home->amounts([&](const QuotaResource& dimension) {
                          return usage.amount_of(pod, dimension.resource);
                        })),
                        ", exceedDimensions: [", join(std::views::keys(excess), " "), "]");
  if (check == Check::non_preemptible)
    return cat("Insufficient non-preemptible quotas, quotaName: ", home->name, ", min: ", list(home->object->spec.min),
               ", nonPreemptibleUsed: ", tail);
  auto path = home->name;
  for (const auto* level = home; level != quota; level = level->parent) path = cat(level->parent->name, " ", path);
  return cat("Insufficient quotas, ",
             check == Check::own ? cat("quotaName: ", path) : cat("quotaNameTopo: [", path, "]"),
             ", runtime: ", list(limits), ", used: ", tail);
}

std::optional<QuotaRefusal> check_quota(const CycleState& state, const QuotaNode& home, bool evicting) {
  auto refusal = run_check(Check::own, state, home, home, evicting);
  if (!refusal && is_pinned(state.pod)) refusal = run_check(Check::non_preemptible, state, home, home, evicting);
  if (!state.ledger.quotas().args().checks_parents.value_or(true)) return refusal;
  for (const auto* level = home.parent; !refusal && !level->is_top(); level = level->parent)
    refusal = run_check(Check::ancestor, state, home, *level, evicting);
  return refusal;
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
  return home && std::ranges::any_of(ledger.leaving(), [&](const Pod* other) {
           return other->preempted && ledger.quotas().home_of(*other) == home;
         });
}

}  // namespace troupe

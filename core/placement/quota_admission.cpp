#include "core/placement/quota_admission.hpp"

#include <ranges>

namespace troupe {
namespace {

using Check = QuotaRefusal::Check;

/// What the pod's own quota would free of the resource.
Int128 evictable(const Subject& subject, const QuotaNode& home, const std::string& resource) {
  const auto own = std::ranges::find(home.meters, resource, &Meter::resource);
  Int128 sum = 0;
  if (own == home.meters.end()) return sum;
  for (const auto& [priority, amount] : own->own_preemptible) sum += priority < subject.pod.priority ? amount : 0;
  return sum;
}

/// With the nominees that the pod must make way for, itself excepted.
Int128 taken_of(const Subject& subject, const Meter& meter, Int128 Tally::* part, std::int64_t asked) {
  auto taken = meter.used.*part;
  if (meter.nominees.empty()) return taken;
  for (const auto& [priority, tally] : meter.nominees)
    taken += subject.yields_to_all || priority >= subject.pod.priority ? tally.*part : 0;
  return subject.ledger.nomination_of(subject.pod.uid).empty() ? taken : taken - asked;
}

std::optional<QuotaRefusal> run_check(Check check, const Subject& subject, const QuotaNode& home,
                                      const QuotaNode& quota, bool evicting) {
  const auto& book = subject.ledger.quotas();
  const bool of_pinned = check == Check::non_preemptible;
  const auto asked_of = [&](const Meter& meter) {
    return home.object->spec.max.contains(meter.resource) ? book.amount_of(subject.pod, meter.resource) : 0;
  };
  const auto taken = [&](const Meter& meter) {
    return taken_of(subject, meter, of_pinned ? &Tally::pinned : &Tally::all, asked_of(meter)) -
           (evicting && !of_pinned ? evictable(subject, home, meter.resource) : 0);
  };
  const auto limit = [&](const Meter& meter) -> Int128 {
    if (of_pinned) return meter.min;
    return check == Check::ancestor && !book.args().checks_parents.has_value() ? meter.max
                                                                               : book.limit_of(quota, meter);
  };
  Amounts excess;
  for (const auto& meter : quota.meters) {
    const auto asked = asked_of(meter);
    if (of_pinned ? !meter.has_min : check == Check::ancestor && asked == 0) continue;
    const auto over = taken(meter) + asked - limit(meter);
    if (over > 0) excess[meter.resource] = saturated(over);
  }
  if (excess.empty()) return std::nullopt;
  return QuotaRefusal{check, &home, &quota, quota.amounts(limit), quota.amounts(taken), std::move(excess)};
}

}  // namespace

std::string QuotaRefusal::message(const QuotaBook& book, const Pod& pod) const {
  const auto list = [](const Amounts& amounts) { return amounts_text(amounts, ":", "<empty>"); };
  const auto tail = cat(list(used), ", pod's request: ",
                        list(home->amounts([&](const Meter& meter) { return book.amount_of(pod, meter.resource); })),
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

std::optional<QuotaRefusal> check_quota(const Subject& subject, const QuotaNode& home, bool evicting) {
  auto refusal = run_check(Check::own, subject, home, home, evicting);
  if (!refusal && is_pinned(subject.pod)) refusal = run_check(Check::non_preemptible, subject, home, home, evicting);
  if (!subject.ledger.quotas().args().checks_parents.value_or(true)) return refusal;
  for (const auto* level = home.parent; !refusal && !level->is_top(); level = level->parent)
    refusal = run_check(Check::ancestor, subject, home, *level, evicting);
  return refusal;
}

const QuotaNode* quota_with_prey(const Ledger& ledger, const Pod& pod) {
  const auto& book = ledger.quotas();
  const auto* home = book.home_of(pod);
  const bool has_prey = home && home->attached && !pod.never_preempts && !home->preemptible.empty() &&
                        home->preemptible.begin()->first < pod.priority;
  return has_prey && (home->name != default_quota || book.args().preempts_in_default) ? home : nullptr;
}

bool awaits_quota_victims(const Ledger& ledger, const Pod& pod) {
  const auto* home = ledger.nomination_of(pod.uid).empty() ? nullptr : ledger.quotas().home_of(pod);
  return home && std::ranges::any_of(ledger.leaving(), [&](const Pod* other) {
           return other->preempted && ledger.quotas().home_of(*other) == home;
         });
}

}  // namespace troupe

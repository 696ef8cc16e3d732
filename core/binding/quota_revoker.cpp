#include "core/binding/quota_revoker.hpp"

#include "core/placement/quota_admission.hpp"

namespace troupe {
namespace {

bool lacks_runtime(const PodRecord& record, const QuotaNode& home) {
  const auto members = record.gang ? record.gang->shortfall().size() : 0;
  return std::ranges::any_of(home.dimensions, [&](const QuotaResource& dimension) {
    return dimension.used.all + (Int128{members} * record.pod->demand->requests.get(dimension.resource)) >
           dimension.runtime();
  });
}

}  // namespace

void QuotaRevoker::note(const Changes& changes) {
  const auto& args = ledger_.quota_args();
  changed_ |= args.revokes && args.has_runtime && changes.kinds != 0;
}

WallTime QuotaRevoker::next_due() const { return changed_ ? not_before_ : std::max(not_before_, next_overdue_); }

std::vector<Revocation> QuotaRevoker::take_revocations(WallTime now) {
  std::vector<Revocation> revocations;
  if (now < not_before_ || (!changed_ && now < next_overdue_)) return revocations;
  if (std::exchange(changed_, false)) last_change_ = now;
  not_before_ = now + std::chrono::ceil<WallTime::duration>(ledger_.quota_args().revoke_interval);

  for (const auto* quota : overdue_quotas(now)) {
    if (is_on_idle_room(*quota)) continue;
    for (const auto& group : plan_revocation(ledger_, *quota)) {
      auto& revocation = revocations.emplace_back(quota->name);
      for (const auto& [record, row] : group.pods) revocation.pods.push_back(record->pod);
    }
  }
  return revocations;
}

/// A quota's only workload may pass its runtime on room that nobody else is admitted to. Revoking it would help none,
/// and it would start again at once.
bool QuotaRevoker::is_on_idle_room(const QuotaNode& quota) const {
  const auto is_over_max = [](const QuotaResource& dimension) { return dimension.used.all > dimension.max; };
  if (std::ranges::any_of(quota.dimensions, is_over_max)) return false;
  const auto& usage = ledger_.quotas();
  const QuotasForEviction planning{usage};
  std::optional<Workload> only;
  bool is_idle = true;
  ledger_.for_each_pod([&](const PodRecord& record) {
    const auto* home = is_idle ? usage.home_of(*record.pod) : nullptr;
    if (home == &quota && record.row) {
      is_idle = std::exchange(only, Workload{record}).value_or(Workload{record}) == Workload{record};
    } else if (home && home != &quota && home->attached && record.waiting()) {
      // A gang's members are admitted one by one, and need their quota's runtime together.
      is_idle = check_quota({*record.pod, ledger_}, *home).has_value() ||
                (usage.has_runtime(*home) && lacks_runtime(record, *home));
    }
  });
  return is_idle;
}

/// Also updates how long each quota has been over its runtime.
std::vector<const QuotaNode*> QuotaRevoker::overdue_quotas(WallTime now) {
  const auto& usage = ledger_.quotas();
  const auto delay = std::chrono::ceil<WallTime::duration>(usage.args().revoke_delay);
  const auto before = std::exchange(overuses_, {});
  next_overdue_ = WallTime::max();
  std::vector<const QuotaNode*> overdue;
  if (!usage.own_tree() || !ledger_.store().eviction_ban().empty()) return overdue;
  for (const auto& quota : usage.tree()->nodes()) {
    const auto is_over = [](const QuotaResource& dimension) { return dimension.used.all > dimension.runtime(); };
    if (!quota.attached || !usage.has_runtime(quota) || std::ranges::none_of(quota.dimensions, is_over)) continue;
    const auto known = before.find(quota.name);
    auto& [since, refusals] = overuses_[quota.name] = known == before.end() ? Overuse{} : known->second;
    since = std::min(since, now);
    if (max_refusals_ > 0 && refusals >= max_refusals_) continue;
    if (now > since + delay) {
      overdue.push_back(&quota);
      since = now;
    }
    // Check again only if the ledger has changed since this quota's last round of evictions.
    if (since <= last_change_) next_overdue_ = std::min(next_overdue_, since + delay + 1us);
  }
  return overdue;
}

}  // namespace troupe

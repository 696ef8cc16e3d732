#include "core/binding/quota_revoker.hpp"

namespace troupe {

void QuotaRevoker::note(const LogEntry& entry, const Changes& changes) {
  const auto& args = ledger_.quota_args();
  changed_ |= args.revokes && args.has_runtime && changes.kinds != 0;
  const auto* change = args.ignores_lingering ? std::get_if<ObjectChange>(&entry) : nullptr;
  const auto* pod = change ? as<Pod>(change->object) : nullptr;
  if (pod && pod->terminating && !change->removed) lingerers_.emplace(pod->lingers_from, pod->uid);
}

bool QuotaRevoker::has_new_lingerer(WallTime now) {
  bool found = false;
  for (; !lingerers_.empty() && lingerers_.begin()->first <= now; lingerers_.erase(lingerers_.begin()))
    found |= ledger_.find_pod(lingerers_.begin()->second) != nullptr;
  return found;
}

WallTime QuotaRevoker::next_due() const {
  return std::min(lingerers_.empty() ? WallTime::max() : lingerers_.begin()->first,
                  changed_ ? not_before_ : std::max(not_before_, next_overdue_));
}

std::vector<Revocation> QuotaRevoker::take_revocations(WallTime now) {
  std::vector<Revocation> revocations;
  if (now < not_before_ || (!changed_ && now < next_overdue_)) return revocations;
  if (std::exchange(changed_, false)) last_change_ = now;
  not_before_ = now + std::chrono::ceil<WallTime::duration>(ledger_.quota_args().revoke_interval);

  for (const auto* quota : overdue_quotas(now)) {
    for (const auto& group : plan_revocation(ledger_, *quota)) {
      auto& revocation = revocations.emplace_back(quota->name);
      for (const auto& [record, row] : group.pods) revocation.pods.push_back(record->pod);
    }
  }
  return revocations;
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

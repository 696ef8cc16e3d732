#include "core/binding/quota_revoker.hpp"

#include "core/placement/quota_admission.hpp"

namespace troupe {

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
    const auto victims = plan_revocation(ledger_, *quota);
    const bool has_passed = !victims.empty() && may_have_passed_runtime(*quota, now);
    // It would only start again, and lose its work each time.
    if (has_passed && !would_help(*quota, victims, now)) continue;
    for (const auto& group : victims) {
      auto& revocation = revocations.emplace_back(quota->name);
      for (const auto& [record, row] : group.pods) revocation.pods.push_back(record->pod);
      const auto& first = group.first();
      if (has_passed)
        revocation.hold = {now + std::chrono::seconds{first.pod->grace_seconds} + Workload{first}.max_wait()};
    }
  }
  return revocations;
}

/// Whether the quota runs one workload, within its max, that was overdue when it started.
bool QuotaRevoker::may_have_passed_runtime(const QuotaNode& quota, WallTime now) const {
  const auto is_over_max = [](const QuotaResource& dimension) { return dimension.used.all > dimension.max; };
  std::optional<Workload> only;
  bool may_have = std::ranges::none_of(quota.dimensions, is_over_max);
  ledger_.for_each_pod([&](const PodRecord& record) {
    if (!may_have || !record.is_placed() || ledger_.quotas().home_of(*record.pod) != &quota) return;
    const Workload workload{record};
    may_have = std::exchange(only, workload).value_or(workload) == workload &&
               workload.overdue_at() <= std::min(record.pod->started, now);
  });
  return may_have;
}

/// Whether a workload of another quota would then start, within its runtime.
bool QuotaRevoker::would_help(const QuotaNode& quota, const VictimGroups& victims, WallTime now) {
  std::map<std::string, Workload> waiting;
  ledger_.for_each_pod([&](const PodRecord& record) {
    if (record.is_pending() && ledger_.quotas().home_of(*record.pod) != &quota)
      waiting.try_emplace(Workload{record}.key(), record);
  });
  ledger_.queues().tree().update_shares();
  const auto holder = Request::of_reservation(ledger_);
  const QuotasForEviction planning{ledger_.quotas()};
  Transaction transaction{ledger_};
  remove_groups(transaction, victims);
  return std::ranges::any_of(waiting, [&](const auto& each) {
    const auto workload = each.second;
    if ((workload.gang() || workload.queue()) && blocker_before_nodes(ledger_, workload)) return false;
    auto members = workload.pending();
    if (workload.is_met()) members.resize(1);
    auto request = Request::of(ledger_, workload, std::move(members));
    request.yield_to(ledger_, holder, run_time_of(ledger_, workload), now);
    return planner_.dry_run(transaction, request).fits();
  });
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

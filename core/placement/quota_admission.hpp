#pragma once

#include "core/placement/plugin.hpp"

namespace troupe {

/// Nothing if the pod's quota, which must be attached, admits it. With `evicting`, checks as if every pod that it may
/// preempt in that quota were gone.
std::optional<OverLimit> check_quota(const CycleState& state, const QuotaNode& home, bool evicting = false);

/// Whether a limit that no node would raise keeps the pod out.
bool is_held_by_max(const CycleState& state, const QuotaNode& home);

/// From then on it may pass the runtime of an idle quota.
inline WallTime overdue_in_quota_at(const Ledger& ledger, const PodRecord& record) {
  return std::max(Workload{record}.overdue_at(), ledger.runtimes_hold_until());
}
bool is_overdue_in_quota(const Ledger& ledger, const Pod& pod);

/// Koordinator's message for a result of `check_quota`.
std::string quota_message(const Ledger& ledger, const QuotaNode& home, const OverLimit& over);

/// The pod's quota, if that runs pods which it may preempt. Otherwise null.
const QuotaNode* quota_with_candidates(const Ledger& ledger, const Pod& pod);

/// Whether the pod is nominated, and victims in its quota are still terminating.
bool awaits_quota_victims(const Ledger& ledger, const Pod& pod);

}  // namespace troupe

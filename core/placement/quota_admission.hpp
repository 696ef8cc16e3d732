#pragma once

#include "core/placement/plugin.hpp"

namespace troupe {

/// Nothing if the pod's quota, which must be attached, admits it. With `evicting`, checks as if every pod that it may
/// preempt in that quota were gone.
std::optional<OverLimit> check_quota(const CycleState& state, const QuotaNode& home, bool evicting = false);

/// Koordinator's message for a result of `check_quota`.
std::string quota_message(const Ledger& ledger, const QuotaNode& home, const OverLimit& over);

/// The pod's quota, if that runs pods which it may preempt. Otherwise null.
const QuotaNode* quota_with_candidates(const Ledger& ledger, const Pod& pod);

inline bool is_candidate_in(const QuotaNode& quota, const Ledger& ledger, const Pod& pod) {
  return ledger.quotas().home_of(pod) == &quota && !is_pinned(pod);
}

/// Whether the pod is nominated, and victims in its quota are still terminating.
bool awaits_quota_victims(const Ledger& ledger, const Pod& pod);

}  // namespace troupe

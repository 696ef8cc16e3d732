#pragma once

#include "core/placement/plugin.hpp"

namespace troupe {

/// A check of admission that a pod fails.
struct QuotaRefusal {
  enum class Check : std::uint8_t { own, non_preemptible, ancestor };

  Check check = Check::own;
  const QuotaNode* home = nullptr;
  /// The quota whose limit is passed.
  const QuotaNode* quota = nullptr;
  /// The limits that held, what counted as used, and by how much each limit is passed.
  Amounts limits;
  Amounts used;
  Amounts excess;

  /// In Koordinator's words.
  std::string message(const QuotaUsage& usage, const Pod& pod) const;
};

/// Nothing if the pod's quota, which must be attached, admits it. With `evicting`, as if all that it may preempt there
/// were gone.
std::optional<QuotaRefusal> check_quota(const CycleState& state, const QuotaNode& home, bool evicting = false);

/// The pod's quota, if that runs pods which it may preempt. Otherwise null.
const QuotaNode* quota_with_candidates(const Ledger& ledger, const Pod& pod);

inline bool is_candidate_in(const QuotaNode& quota, const Ledger& ledger, const Pod& pod) {
  return ledger.quotas().home_of(pod) == &quota && !is_pinned(pod);
}

/// Whether the pod is a nominee, and victims in its quota have yet to go.
bool awaits_quota_victims(const Ledger& ledger, const Pod& pod);

}  // namespace troupe

#pragma once

#include "core/planning/planner.hpp"

namespace troupe {

/// Pods to evict together because their quota is over its runtime.
struct Revocation {
  std::string quota;
  std::vector<Shared<Pod>> pods;
  /// Set if they had passed the runtime, so that others like them would take their room at once.
  std::optional<RuntimesHold> hold;
};

/// Tracks, for the binder, how long each quota has been over its runtime.
class QuotaRevoker {
 public:
  /// The references must outlive the revoker. A quota is left alone after `max_refusals` refused evictions, or never if
  /// 0.
  QuotaRevoker(Ledger& ledger, Planner& planner, unsigned max_refusals)
      : ledger_{ledger}, planner_{planner}, max_refusals_{max_refusals} {}

  /// Call after the ledger applies each entry.
  void note(const Changes& changes);
  void note_refusal(const std::string& quota) { ++overuses_[quota].refusals; }

  std::vector<Revocation> take_revocations(WallTime now);

  /// When to call `take_revocations` again.
  WallTime next_due() const;

 private:
  struct Overuse {
    WallTime since = WallTime::max();
    unsigned refusals = 0;
  };

  std::vector<const QuotaNode*> overdue_quotas(WallTime now);
  bool may_have_passed_runtime(const QuotaNode& quota, WallTime now) const;
  bool would_help(const QuotaNode& quota, const VictimGroups& victims, WallTime now);

  Ledger& ledger_;
  Planner& planner_;
  unsigned max_refusals_;
  std::map<std::string, Overuse> overuses_;
  /// The ledger has changed since the last check. The next check waits until `not_before_`.
  bool changed_ = false;
  WallTime not_before_;
  /// The earliest time that a quota over its runtime is due for evictions, if nothing changes.
  WallTime next_overdue_ = WallTime::max();
  WallTime last_change_;
};

}  // namespace troupe

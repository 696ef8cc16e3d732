#pragma once

#include "core/planning/victim_set.hpp"

namespace troupe {

/// Pods to evict together because their quota is over its runtime.
struct Revocation {
  std::string quota;
  std::vector<Shared<Pod>> pods;
};

/// Tracks, for the binder, how long each quota has been over its runtime.
class QuotaRevoker {
 public:
  /// The ledger must outlive the revoker. A quota is left alone after `max_refusals` refused evictions, or never if 0.
  QuotaRevoker(Ledger& ledger, unsigned max_refusals) : ledger_{ledger}, max_refusals_{max_refusals} {}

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
  bool is_on_idle_room(const QuotaNode& quota) const;

  Ledger& ledger_;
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

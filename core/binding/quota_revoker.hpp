#pragma once

#include "core/planning/victim_set.hpp"

namespace troupe {

/// Pods that a quota must give back together.
struct Revocation {
  std::string quota;
  std::vector<Shared<Pod>> pods;
};

/// For the binder: keeps the quotas' clocks: how long each has been over its runtime, and when a terminating
/// pod stops counting.
class QuotaRevoker {
 public:
  /// The ledger must outlive the revoker. A quota is left alone after `max_refusals` refused evictions, or never if 0.
  QuotaRevoker(Ledger& ledger, unsigned max_refusals) : ledger_{ledger}, max_refusals_{max_refusals} {}

  /// For each entry that the ledger has just applied.
  void note(const LogEntry& entry, const Changes& changes);
  void note_refusal(const std::string& quota) { ++overuses_[quota].refusals; }

  /// Whether some pod has outstayed its grace period since the last call.
  bool has_new_lingerer(WallTime now);

  std::vector<Revocation> take_revocations(WallTime now);

  /// When either of the above may next have something.
  WallTime next_due() const;

 private:
  struct Overuse {
    WallTime since = WallTime::max();
    unsigned refusals = 0;
  };

  std::vector<const QuotaNode*> overdue_quotas(WallTime now);

  Ledger& ledger_;
  unsigned max_refusals_;
  std::set<std::pair<WallTime, std::string>> lingerers_;
  std::map<std::string, Overuse> overuses_;
  /// The ledger has changed since the last look, which no other may follow before `not_before_`.
  bool changed_ = false;
  WallTime not_before_;
  /// The earliest that an overdraft can have victims if nothing changes.
  WallTime next_overdue_ = WallTime::max();
  WallTime last_change_;
};

}  // namespace troupe

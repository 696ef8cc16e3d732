#pragma once

#include <deque>
#include <functional>

#include "core/planning/victim_units.hpp"

namespace troupe {

/// A quota's pods as victim units, the least important first: a pod alone if its gang can spare it, or else with all
/// that is left of its gang.
class QuotaUnits {
 public:
  using MayEvict = std::function<bool(const Pod&)>;

  /// `pods` are placed. The ledger's gangs must stay as they are, or lose only what this has given.
  QuotaUnits(const Ledger& ledger, std::vector<const Pod*> pods, MayEvict may_evict);

  std::optional<VictimUnit> next();

 private:
  const Ledger& ledger_;
  /// The least important last.
  std::vector<const Pod*> pods_;
  MayEvict may_evict_;
  absl::flat_hash_set<const Pod*> given_;
  /// As they are without the pods given.
  std::map<const Gang*, Shortfall> gangs_;
};

/// What a request may preempt within its members' quota. Nothing unless they share one that has such pods.
std::optional<QuotaUnits> quota_units_for(const Ledger& ledger, const Request& request,
                                          std::span<const Pod* const> members);

/// The fewest and least important of the quota's `pods` without which it is within its runtime, or all that may go.
std::vector<VictimUnit> plan_revocation(const Ledger& ledger, const QuotaNode& quota,
                                        const std::vector<const Pod*>& pods);

}  // namespace troupe

#pragma once

#include "core/planning/victim_units.hpp"

namespace troupe {

// Both searches count terminating pods as gone, and leave the transaction as they found it.

struct EvictionPlan {
  /// Where the request's pods will go.
  std::vector<Decision> assignments;
  /// Those reclaimed come first. There are none if pods that are terminating free enough.
  std::vector<VictimUnit> units;
  /// They are of the request's own quota, which is tried first.
  bool within_quota = false;
};

/// The shortest run of victim units that lets the request fit, less those that it turns out not to need.
std::optional<EvictionPlan> plan_eviction(const Ledger& ledger, Ledger::Transaction& transaction, RequestPlacer& placer,
                                          const Request& request, std::span<const Pod* const> members,
                                          EvictionRights rights);

/// Where the request would go if the pods in queues ended, on the nodes that hold the fewest of them.
std::optional<std::vector<Decision>> plan_reservation(const Ledger& ledger, Ledger::Transaction& transaction,
                                                      RequestPlacer& placer, const Request& request,
                                                      std::span<const Pod* const> members);

}  // namespace troupe

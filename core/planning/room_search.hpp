#pragma once

#include "core/planning/victim_units.hpp"

namespace troupe {

// Both searches count terminating pods as gone, and leave the trial as they found it.

struct EvictionPlan {
  /// Where the step's pods will go.
  std::vector<Decision> seats;
  /// Those reclaimed come first. There are none if pods that are terminating free enough.
  std::vector<VictimUnit> units;
  /// They are of the step's own quota, which is tried first.
  bool within_quota = false;
};

/// The shortest run of victim units that lets the step be taken, less those that it turns out not to need.
std::optional<EvictionPlan> plan_eviction(const Ledger& ledger, Ledger::Trial& trial, StepPlacer& placer,
                                          const Step& step, std::span<const Pod* const> members, EvictionRights rights);

/// Where the step would go if the pods in queues ended, on the nodes that hold the fewest of them.
std::optional<std::vector<Decision>> plan_reservation(const Ledger& ledger, Ledger::Trial& trial, StepPlacer& placer,
                                                      const Step& step, std::span<const Pod* const> members);

}  // namespace troupe

#pragma once

#include <functional>

#include "actors/scheduling/scheduling.hpp"

namespace troupe {

struct ManagerOptions {
  SchedulingOptions scheduling;
  /// Called again each time the adapter is restarted.
  std::function<ClusterActor(caf::actor_system&)> spawn_cluster;
};

ManagerActor spawn_manager(caf::actor_system& system, Environment& environment, ManagerOptions options);

RecorderActor spawn_recorder(caf::actor_system& system, Environment& environment, const ClusterActor& cluster);

ElectionActor spawn_election(caf::actor_system& system, Environment& environment, const ElectionConfig& config,
                             const ClusterActor& cluster, const LeadershipListener& listener);

}  // namespace troupe

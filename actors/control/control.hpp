#pragma once

#include <functional>

#include "actors/control/heartbeat_options.hpp"
#include "actors/scheduling/scheduling.hpp"

namespace troupe {

struct FederationOptions;

/// Called again each time the adapter for whole objects is restarted.
using SpawnHost = std::function<ApiActor(caf::actor_system&)>;

struct ManagerOptions {
  SchedulingOptions scheduling;
  /// Called again each time the adapter is restarted.
  std::function<ClusterActor(caf::actor_system&)> spawn_cluster;
  /// The adapters know each dialect's status.
  GroupStatusRule group_status = nullptr;
  /// Each list that is reported for a quota passes through them. troupe itself has none.
  std::vector<QuotaDecorator> quota_decorators;
  /// Null if it is turned off.
  std::shared_ptr<const FederationOptions> federation;
  HeartbeatOptions heartbeat;
  /// Both of those need it.
  SpawnHost spawn_host;
};

struct WorkerOptions {
  /// Asks for another Reached from that address.
  std::function<void(const std::string& address)> redial;
  HeartbeatOptions heartbeat;
  SpawnHost spawn_host;
};

WorkerActor spawn_worker(caf::actor_system& system, Environment& environment, WorkerOptions options);
HeartbeatActor spawn_heartbeat(caf::actor_system& system, Environment& environment, const HeartbeatOptions& options,
                               const ApiActor& host);

ManagerActor spawn_manager(caf::actor_system& system, Environment& environment, ManagerOptions options);

RecorderActor spawn_recorder(caf::actor_system& system, Environment& environment, const ClusterActor& cluster);

ElectionActor spawn_election(caf::actor_system& system, Environment& environment, const ElectionConfig& config,
                             const ClusterActor& cluster, const LeadershipListener& listener);

}  // namespace troupe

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
  /// Computes a PodGroup's status. Injected, because only the adapters know each PodGroup API.
  GroupStatusRule group_status = nullptr;
  /// Hooks that can edit each resource list reported for a quota. troupe itself registers none.
  std::vector<QuotaDecorator> quota_decorators;
  /// Null if federation is off.
  std::shared_ptr<const FederationOptions> federation;
  HeartbeatOptions heartbeat;
  /// Needed by federation and the heartbeat.
  SpawnHost spawn_host;
};

struct WorkerOptions {
  /// Reconnects to the address. The worker then gets another Reached message.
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

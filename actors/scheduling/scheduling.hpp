#pragma once

#include "core/scheduling/pool_options.hpp"
#include "messages/control.hpp"
#include "messages/inquiry.hpp"
#include "messages/queues.hpp"
#include "messages/quota.hpp"
#include "messages/service.hpp"
#include "runtime/environment.hpp"

namespace troupe {

struct SchedulingOptions {
  Shared<SchedulerConfig> config;
  /// The most units in one batch. Placements do not depend on it.
  std::size_t batch_size = 256;
  std::size_t schedulers = 1;
  /// A pod is left pending after this many errors, or never if 0.
  unsigned max_errors = 0;
  bool explain = false;
  /// Loads the files that a new config names. Throws InputError to reject the config.
  std::function<void(SchedulerConfig&)> prepare;
  PoolOptions pool;
};

/// What the actors of one epoch share.
struct SchedulingContext {
  Environment* environment = nullptr;
  SchedulingOptions options;
  Epoch epoch = 0;
  unsigned restarts = 0;
};

DispatcherActor spawn_dispatcher(caf::actor_system& system, const SchedulingContext& context,
                                 const ClusterActor& cluster);

/// The actors that the binder sends to. A controller is null while its feature is off.
struct BinderPeers {
  ClusterActor cluster;
  DispatcherActor dispatcher;
  RecorderActor recorder;
  QueueControllerActor queues;
  GroupControllerActor groups;
  QuotaControllerActor quotas;
  ProfileControllerActor profiles;
};

BinderActor spawn_binder(caf::actor_system& system, const SchedulingContext& context, const BinderPeers& peers);

/// The scheduler exits when the binder does.
PodSchedulerActor spawn_pod_scheduler(caf::actor_system& system, Epoch epoch, const Shared<SchedulerConfig>& config,
                                      const ProposalListener& binder);

InspectorActor spawn_inspector(caf::actor_system& system, const SchedulingContext& context,
                               const DispatcherActor& dispatcher);

inline constexpr std::string_view scheduler_service_name = "scheduler-service";

/// `options` has the initial config.
SchedulerServiceActor spawn_scheduler_service(caf::actor_system& system, Environment& environment,
                                              const SchedulingOptions& options, const Shared<SchedulerConfig>& current,
                                              const RestartListener& manager);

}  // namespace troupe

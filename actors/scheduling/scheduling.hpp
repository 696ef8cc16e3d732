#pragma once

#include "messages/control.hpp"
#include "messages/scheduling.hpp"
#include "runtime/environment.hpp"

namespace troupe {

struct SchedulingOptions {
  Shared<SchedulerConfig> config;
  /// The most units in one assignment. Placements do not depend on it.
  std::size_t batch_size = 256;
  std::size_t schedulers = 1;
  /// A pod is left pending after this many errors, or never if 0.
  unsigned max_errors = 0;
  bool explain = false;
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

BinderActor spawn_binder(caf::actor_system& system, const SchedulingContext& context, const ClusterActor& cluster,
                         const DispatcherActor& dispatcher, const RecorderActor& recorder);

PodSchedulerActor spawn_pod_scheduler(caf::actor_system& system, const SchedulingContext& context,
                                      const ProposalListener& binder);

inline constexpr std::string_view scheduler_service_name = "scheduler-service";

SchedulerServiceActor spawn_scheduler_service(caf::actor_system& system, const SchedulingContext& context,
                                              const DispatcherActor& dispatcher, const ProposalListener& binder);

}  // namespace troupe

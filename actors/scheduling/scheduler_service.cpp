#include "actors/scheduling/scheduling.hpp"
#include "runtime/actor.hpp"

namespace troupe {
namespace {

/// Holds the config in force and the pod schedulers that work by it. They are linked: if one fails, all end.
class SchedulerService {
 public:
  using Handle = SchedulerServiceActor;

  SchedulerService(Handle::pointer self, const SchedulingContext& context, const DispatcherActor& dispatcher,
                   const ProposalListener& binder)
      : config_{context.options.config} {
    for (std::size_t i = 0; i < context.options.schedulers; ++i) {
      auto scheduler = spawn_pod_scheduler(self->system(), context, binder);
      self->link_to(scheduler);
      context.environment->actors.add({cat("pod-scheduler-", i), "pod-scheduler", std::string{scheduler_service_name},
                                       context.restarts, enrol(caf::actor_cast<caf::actor>(scheduler))});
      self->send(dispatcher, SchedulerJoined{context.epoch, std::move(scheduler)});
    }
  }

  Handle::behavior_type behavior() {
    return {[this](GetConfig) { return ConfigInForce{config_}; }};
  }

 private:
  Shared<SchedulerConfig> config_;
};

}  // namespace

SchedulerServiceActor spawn_scheduler_service(caf::actor_system& system, const SchedulingContext& context,
                                              const DispatcherActor& dispatcher, const ProposalListener& binder) {
  return spawn_state<SchedulerService>(system, context, dispatcher, binder);
}

}  // namespace troupe

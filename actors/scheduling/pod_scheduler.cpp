#include "actors/scheduling/scheduling.hpp"
#include "core/scheduling/scheduler_state.hpp"
#include "messages/scheduling.hpp"
#include "runtime/actor.hpp"

namespace troupe {
namespace {

class PodScheduler {
 public:
  using Handle = PodSchedulerActor;

  PodScheduler(Handle::pointer self, Epoch epoch, Shared<SchedulerConfig> config, ProposalListener binder)
      : self_{self},
        epoch_{epoch},
        binder_{std::move(binder)},
        state_{std::move(config), {.clock = [self] { return self->clock().now(); }}} {
    self->set_down_handler([self](caf::down_msg&) { self->quit(); });
    self->monitor(binder_);
  }

  Handle::behavior_type behavior() {
    return {
        [this](const LogUpdate& update) {
          if (update.epoch != epoch_) return;
          if (!update.plans_queues) state_.leave_queues();
          state_.follow(update.span);
        },
        [this](const ScheduleBatch& batch) {
          if (batch.epoch != epoch_) return;
          const auto began = self_->clock().now();
          auto [proposals, cycle] =
              state_.propose(batch.units, batch.cycle ? &*batch.cycle : nullptr, batch.explain, batch.first_choice);
          self_->send(binder_, Proposals{epoch_, batch.batch, state_.sequence(), std::move(proposals), cycle,
                                         self_->clock().now() - began});
        },
    };
  }

 private:
  Handle::pointer self_;
  Epoch epoch_;
  ProposalListener binder_;
  SchedulerState state_;
};

}  // namespace

PodSchedulerActor spawn_pod_scheduler(caf::actor_system& system, Epoch epoch, const Shared<SchedulerConfig>& config,
                                      const ProposalListener& binder) {
  return spawn_state<PodScheduler>(system, epoch, config, binder);
}

}  // namespace troupe

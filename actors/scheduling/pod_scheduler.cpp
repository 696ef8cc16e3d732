#include "actors/scheduling/scheduling.hpp"
#include "core/scheduling/scheduler_state.hpp"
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
        proposer_{std::move(config), {.clock = [self] { return self->clock().now(); }}} {
    self->set_down_handler([self](caf::down_msg&) { self->quit(); });
    self->monitor(binder_);
  }

  Handle::behavior_type behavior() {
    return {
        [this](const LogUpdate& update) {
          if (update.epoch != epoch_) return;
          if (!update.plans_queues) proposer_.leave_queues();
          proposer_.follow(update.span);
        },
        [this](const Assignment& assignment) {
          if (assignment.epoch != epoch_) return;
          const auto began = self_->clock().now();
          auto [proposals, turn] = proposer_.propose(assignment.units, assignment.turn ? &*assignment.turn : nullptr,
                                                     assignment.explain, assignment.first_choice);
          self_->send(binder_, Proposals{epoch_, assignment.batch, proposer_.sequence(), std::move(proposals), turn,
                                         self_->clock().now() - began});
        },
    };
  }

 private:
  Handle::pointer self_;
  Epoch epoch_;
  ProposalListener binder_;
  Proposer proposer_;
};

}  // namespace

PodSchedulerActor spawn_pod_scheduler(caf::actor_system& system, Epoch epoch, const Shared<SchedulerConfig>& config,
                                      const ProposalListener& binder) {
  return spawn_state<PodScheduler>(system, epoch, config, binder);
}

}  // namespace troupe

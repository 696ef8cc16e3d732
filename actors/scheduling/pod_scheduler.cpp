#include "actors/scheduling/scheduling.hpp"
#include "core/placement/proposer.hpp"
#include "runtime/actor.hpp"

namespace troupe {
namespace {

class PodScheduler {
 public:
  using Handle = PodSchedulerActor;

  PodScheduler(Handle::pointer self, const SchedulingContext& context, ProposalListener binder)
      : self_{self},
        epoch_{context.epoch},
        binder_{std::move(binder)},
        proposer_{context.options.config, {.clock = [self] { return self->clock().now(); }}} {}

  Handle::behavior_type behavior() {
    return {
        [this](const LogUpdate& update) {
          if (update.epoch == epoch_) proposer_.follow(update.span);
        },
        [this](const Assignment& assignment) {
          if (assignment.epoch != epoch_) return;
          self_->send(binder_, Proposals{epoch_, assignment.batch, proposer_.sequence(),
                                         proposer_.propose(assignment.units, assignment.explain)});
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

PodSchedulerActor spawn_pod_scheduler(caf::actor_system& system, const SchedulingContext& context,
                                      const ProposalListener& binder) {
  return spawn_state<PodScheduler>(system, context, binder);
}

}  // namespace troupe

#include "actors/scheduling/scheduling.hpp"
#include "actors/scheduling/scheduling_metrics.hpp"
#include "runtime/actor.hpp"

namespace troupe {
namespace {

/// Keeps the scheduling queue and one batch in flight for each scheduler. It also relays the log, so that no
/// scheduler gets a batch ahead of the entries that the batch rests on.
class Dispatcher {
 public:
  using Handle = DispatcherActor;

  Dispatcher(Handle::pointer self, SchedulingContext context, ClusterActor cluster)
      : self_{self},
        context_{std::move(context)},
        cluster_{std::move(cluster)},
        profiles_{context_.options.config},
        metrics_{context_.environment->metrics},
        queue_{ledger_, profiles_, metrics_, {context_.options.max_errors, context_.environment->housekeeping}} {}

  Handle::behavior_type behavior() {
    return {
        [this](const LedgerUpdate& update) {
          if (update.epoch != context_.epoch) return;
          follow(update.span);
          settle(update.batch, update.verdicts);
          binder_wants_more_ = update.wants_more;
          dispatch();
        },
        [this](const SchedulerJoined& joined) {
          if (joined.epoch != context_.epoch) return;
          schedulers_.push_back({joined.scheduler});
          self_->send(joined.scheduler, LogUpdate{context_.epoch, ledger_.snapshot()});
          dispatch();
        },
        [this](Tick) { dispatch(); },
    };
  }

 private:
  struct Scheduler {
    PodSchedulerActor handle;
    /// The batch in flight, or 0.
    std::uint64_t batch = 0;
    /// What the log has said since that batch left.
    Changes meanwhile;
  };

  void follow(const LogSpan& span) {
    if (span.entries->empty()) return;
    const auto changes = ledger_.apply(span);
    for (auto& scheduler : schedulers_) {
      self_->send(scheduler.handle, LogUpdate{context_.epoch, span});
      if (scheduler.batch != 0) scheduler.meanwhile.merge(changes);
    }
    queue_.follow(span, changes, self_->clock().now());
  }

  void settle(std::uint64_t batch, const std::vector<Verdict>& verdicts) {
    const auto scheduler = std::ranges::find(schedulers_, batch, &Scheduler::batch);
    if (batch == 0 || scheduler == schedulers_.end()) return;
    const auto now = self_->clock().now();
    for (const auto& verdict : verdicts) {
      queue_.settle(verdict, scheduler->meanwhile, now);
      for (const auto& question : verdict.questions) consult(question);
    }
    scheduler->batch = 0;
    scheduler->meanwhile = {};
  }

  void consult(const Question& question) {
    const auto* record = ledger_.find_pod(question.uid);
    if (!record) return;
    Consult request{record->pod, question};
    for (const auto& candidate : question.candidates) {
      for (const auto& uid : candidate.victims) {
        if (const auto* victim = ledger_.find_pod(uid)) request.victims.push_back(victim->pod);
      }
    }
    const auto advise = [this](Advice& advice) {
      queue_.advise(std::move(advice));
      dispatch();
    };
    // If the adapter fails, this actor is restarted with it.
    self_->request(cluster_, caf::infinite, std::move(request)).then(advise, [](const caf::error&) {});
  }

  void dispatch() {
    const auto now = self_->clock().now();
    for (auto& scheduler : schedulers_) {
      if (scheduler.batch != 0 || !binder_wants_more_) continue;
      auto units = queue_.take(context_.options.batch_size, queue_.count(Stage::in_flight) == 0, now);
      if (units.empty()) break;
      scheduler.batch = ++batches_;
      self_->send(scheduler.handle,
                  Assignment{context_.epoch, scheduler.batch, std::move(units), context_.options.explain});
    }
    alarm_.set(self_, queue_.end_backoffs(now));
    metrics_.show(queue_);
  }

  Handle::pointer self_;
  SchedulingContext context_;
  ClusterActor cluster_;
  Ledger ledger_;
  Profiles profiles_;
  QueueMetrics metrics_;
  SchedulingQueue queue_;
  std::vector<Scheduler> schedulers_;
  std::uint64_t batches_ = 0;
  bool binder_wants_more_ = true;
  Alarm alarm_;
};

}  // namespace

DispatcherActor spawn_dispatcher(caf::actor_system& system, const SchedulingContext& context,
                                 const ClusterActor& cluster) {
  return spawn_state<Dispatcher>(system, context, cluster);
}

}  // namespace troupe

#include "actors/scheduling/scheduling.hpp"
#include "actors/scheduling/scheduling_metrics.hpp"
#include "core/scheduling/log_feed.hpp"
#include "core/scheduling/scheduler_pool.hpp"
#include "messages/scheduling.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// Keeps the scheduling queue and one batch in flight for each scheduler. It also relays the log, so that no
/// scheduler gets a batch before the log entries that the batch depends on.
class Dispatcher {
 public:
  using Handle = DispatcherActor;

  Dispatcher(Handle::pointer self, SchedulingContext context, ClusterActor cluster)
      : self_{self},
        context_{std::move(context)},
        cluster_{std::move(cluster)},
        profiles_{context_.options.config},
        metrics_{context_.environment->metrics},
        queue_{ledger_, profiles_, metrics_, {context_.options.max_errors, context_.environment->housekeeping}},
        proposals_{context_.environment->metrics.counter(
            "troupe_scheduler_proposals_total",
            "Proposals that the binder has judged, by the scheduler that made them.", {"scheduler", "result"})} {
    self_->set_down_handler([this](caf::down_msg& down) {
      const auto lost =
          std::ranges::find(lines_, down.source, [](const auto& entry) { return entry.second.scheduler.address(); });
      if (lost != lines_.end()) dismiss(lost->first);
      dispatch();
    });
  }

  Handle::behavior_type behavior() {
    return {
        [this](const LedgerUpdate& update) {
          if (update.epoch != context_.epoch) return;
          follow(update.span);
          if (!std::exchange(is_synced_, true) && inspector_)
            self_->send(inspector_, LogUpdate{context_.epoch, ledger_.snapshot()});
          settle(update);
          binder_wants_more_ = update.wants_more;
          dispatch();
        },
        [this](const SchedulerJoined& joined) {
          if (joined.epoch != context_.epoch) return;
          enlist(joined);
          dispatch();
        },
        [this](const FollowLog& request) {
          inspector_ = request.listener;
          if (inspector_ && is_synced_) self_->send(inspector_, LogUpdate{context_.epoch, ledger_.snapshot()});
        },
        [this](Tick) { dispatch(); },
    };
  }

 private:
  struct Line {
    PodSchedulerActor scheduler;
    LogFeed unsent;
  };

  void enlist(const SchedulerJoined& joined) {
    const auto id = pool_.join(joined.name, joined.is_remote);
    lines_[id] = {joined.scheduler};
    if (!joined.is_remote) {
      self_->link_to(joined.scheduler);
      self_->send(joined.scheduler, LogUpdate{context_.epoch, ledger_.snapshot()});
      return;
    }
    self_->monitor(joined.scheduler);
    const auto parts = LogFeed::split(ledger_.snapshot());
    for (const auto& part : std::span{parts}.first(parts.size() - 1))
      self_->send(joined.scheduler, LogUpdate{context_.epoch, part});
    const auto end = [this, id](bool is_ready) {
      if (!lines_.contains(id)) return;
      is_ready ? void(pool_.members().at(id).is_ready = true) : dismiss(id);
      dispatch();
    };
    self_->request(joined.scheduler, SchedulerPool::longest_batch, LogUpdate{context_.epoch, parts.back()})
        .then([end] { end(true); }, [end](const caf::error&) { end(false); });
  }

  /// The scheduler's proposals may still reach the binder, which rejects any that are stale.
  void dismiss(SchedulerPool::Id id) {
    self_->send_exit(lines_.extract(id).mapped().scheduler, caf::exit_reason::user_shutdown);
    const auto name = pool_.members().at(id).name;
    const auto batch = pool_.leave(id);
    if (!batch) return;
    log::warn("the batch of the worker ", name, " is scheduled elsewhere");
    for (const auto& uid : batch->units)
      queue_.settle({uid, Outcome::conflict}, batch->meanwhile, self_->clock().now());
  }

  void send_log(SchedulerPool::Id id, LogSpan span) {
    self_->send(lines_.at(id).scheduler, LogUpdate{context_.epoch, std::move(span), pool_.plans_queues(id)});
  }

  void follow(const LogSpan& span) {
    if (span.entries->empty()) return;
    const auto changes = ledger_.apply(span);
    for (auto& [id, member] : pool_.members()) {
      if (member.batch) member.batch->meanwhile.merge(changes);
      // Messages between processes are costly, so a worker's log entries are buffered until its next batch.
      auto& unsent = lines_.at(id).unsent;
      member.is_remote ? unsent.add(span) : send_log(id, span);
      if (unsent.is_full()) send_log(id, unsent.take());
    }
    if (inspector_ && is_synced_) self_->send(inspector_, LogUpdate{context_.epoch, span});
    queue_.follow(span, changes, self_->clock().now());
    const bool has_gangs = ledger_.queues().waiting() > 0;
    cycle_is_due_ |= has_gangs && changes.kinds != 0;
    requests_are_due_ |= !changes.workloads.empty() || (has_gangs && (changes.kinds & ~change::pod_placed) != 0);
  }

  void settle(const LedgerUpdate& update) {
    const auto id = pool_.holder_of(update.batch);
    if (!id) return;
    const auto now = self_->clock().now();
    const auto batch = pool_.finish(*id, update.pace);
    count_proposals(pool_.members().at(*id).name, update);
    for (const auto& verdict : update.verdicts) {
      if (!verdict.queued) queue_.settle(verdict, batch.meanwhile, now);
      cycle_.refused |= verdict.queued && verdict.outcome == Outcome::conflict;
      for (const auto& extender_request : verdict.extender_requests) consult(extender_request, verdict.queued);
    }
    if (!pool_.plans_queues(*id)) return;
    last_cycle_ = update.cycle;
    requests_are_due_ |= last_cycle_.unfinished || cycle_.refused;
    if (last_cycle_.released) queue_.wake_all(now);
  }

  void count_proposals(const std::string& scheduler, const LedgerUpdate& update) {
    const auto count = [&](Outcome outcome) {
      return static_cast<double>(std::ranges::count(update.verdicts, outcome, &Verdict::outcome));
    };
    proposals_(scheduler, "accepted").Increment(count(Outcome::accepted));
    proposals_(scheduler, "unschedulable").Increment(count(Outcome::unschedulable) + count(Outcome::error));
    proposals_(scheduler, "conflict").Increment(static_cast<double>(update.pace.conflicts));
  }

  void consult(const ExtenderRequest& extender_request, bool queued) {
    Consult request{ledger_.find_pod(extender_request.uid)->pod, extender_request};
    request.keeps_replies = profiles_.first().records(*request.pod);
    for (const auto& candidate : extender_request.candidates) {
      for (const auto& uid : candidate.victims) {
        if (const auto* victim = ledger_.find_pod(uid)) request.victims.push_back(victim->pod);
      }
    }
    const auto set_extender_result = [this, queued](ExtenderResult& extender_result) {
      queued ? cycle_.extender_results.push_back(std::move(extender_result))
             : queue_.set_extender_result(std::move(extender_result));
      requests_are_due_ |= queued;
      dispatch();
    };
    // If the adapter fails, this actor is restarted with it.
    self_->request(cluster_, caf::infinite, std::move(request)).then(set_extender_result, [](const caf::error&) {});
  }

  void dispatch() {
    const auto now = self_->clock().now();
    const auto date = context_.environment->date(now);
    if (last_cycle_.next <= date) {
      requests_are_due_ = true;
      last_cycle_.next = WallTime::max();
    }
    for (auto overdue = pool_.next_overdue(); overdue && overdue->first <= now; overdue = pool_.next_overdue())
      dismiss(overdue->second);
    if (pool_.appoint_planner()) {
      cycle_ = {.is_first = true};
      requests_are_due_ = true;
      if (!ledger_.reserved().workload.empty()) queue_.wake_all(now);
    }
    queue_.end_backoffs(now);
    while (binder_wants_more_ && start_batch(now, date)) {
    }
    alarm_.set(self_, std::min({queue_.end_backoffs(now), instant_of(last_cycle_.next, now, date),
                                pool_.next_overdue().value_or(std::pair{never, 0}).first}));
    metrics_.show(queue_, std::min(last_cycle_.active, ledger_.queues().waiting()), ledger_.queues().waiting());
  }

  bool start_batch(Instant now, WallTime date) {
    const auto size = context_.options.batch_size;
    const SchedulerPool::Work work{
        queue_.has_next() ? static_cast<double>(queue_.count(Stage::active)) / static_cast<double>(size) : 0,
        cycle_is_due_, requests_are_due_ || !ledger_.reserved().workload.empty()};
    const auto offer = pool_.offer(work);
    if (!offer) return false;
    const bool plans_queues = pool_.plans_queues(offer->member);
    auto units = queue_.take(size, queue_.count(Stage::in_flight) == 0, now, offer->least_priority);
    // An empty batch may not try gangs ahead of an active pod, so sending one would only spin.
    if (units.empty() && (!plans_queues || !(cycle_is_due_ || requests_are_due_) || queue_.has_next())) return false;

    SchedulerPool::Batch batch{.sent_at = now, .is_alone = work.needs_planner};
    std::ranges::transform(units, std::back_inserter(batch.units), &Unit::uid);
    if (!units.empty()) batch.priority = ledger_.find_pod(units.front().uid)->pod->priority;
    auto& [scheduler, unsent] = lines_.at(offer->member);
    if (!unsent.empty()) send_log(offer->member, unsent.take());
    self_->send(scheduler,
                ScheduleBatch{context_.epoch, pool_.start(offer->member, std::move(batch)), std::move(units),
                              context_.options.explain, plans_queues ? std::optional{next_cycle(date)} : std::nullopt,
                              offer->first_choice});
    return true;
  }

  Cycle next_cycle(WallTime date) {
    cycle_is_due_ = requests_are_due_ = false;
    auto cycle = std::exchange(cycle_, {});
    cycle.now = date;
    cycle.budget = context_.options.batch_size;
    cycle.open_ended = !queue_.has_next();
    cycle.max_errors = context_.options.max_errors;
    cycle.poll_extenders = context_.environment->housekeeping;
    cycle.pods_end = context_.environment->pods_end;
    return cycle;
  }

  Handle::pointer self_;
  SchedulingContext context_;
  ClusterActor cluster_;
  Profiles profiles_;
  Ledger ledger_{profiles_.rules()};
  QueueMetrics metrics_;
  SchedulingQueue queue_;
  CounterMetric proposals_;
  SchedulerPool pool_{context_.options.pool};
  std::map<SchedulerPool::Id, Line> lines_;
  LogListener inspector_;
  /// The binder's first update has come.
  bool is_synced_ = false;

  bool binder_wants_more_ = true;
  /// Input collected for the next cycle.
  Cycle cycle_;
  CycleResult last_cycle_;
  /// Something has changed while gangs wait.
  bool cycle_is_due_ = false;
  /// A change is likely to let a waiting gang fit.
  bool requests_are_due_ = false;
  Alarm alarm_;
};

}  // namespace

DispatcherActor spawn_dispatcher(caf::actor_system& system, const SchedulingContext& context,
                                 const ClusterActor& cluster) {
  return spawn_state<Dispatcher>(system, context, cluster);
}

}  // namespace troupe

#include "actors/scheduling/scheduling.hpp"
#include "actors/scheduling/scheduling_metrics.hpp"
#include "core/scheduling/log_feed.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"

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
    const auto id = crew_.join(joined.name, joined.is_remote);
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
      is_ready ? void(crew_.members().at(id).is_ready = true) : dismiss(id);
      dispatch();
    };
    self_->request(joined.scheduler, Crew::longest_batch, LogUpdate{context_.epoch, parts.back()})
        .then([end] { end(true); }, [end](const caf::error&) { end(false); });
  }

  /// Its proposals may still reach the binder, which refuses those that another's have overtaken.
  void dismiss(Crew::Id id) {
    self_->send_exit(lines_.extract(id).mapped().scheduler, caf::exit_reason::user_shutdown);
    const auto name = crew_.members().at(id).name;
    const auto batch = crew_.leave(id);
    if (!batch) return;
    log::warn("the batch of the worker ", name, " is scheduled elsewhere");
    for (const auto& uid : batch->units)
      queue_.settle({uid, Outcome::conflict}, batch->meanwhile, self_->clock().now());
  }

  void send_log(Crew::Id id, LogSpan span) {
    self_->send(lines_.at(id).scheduler, LogUpdate{context_.epoch, std::move(span), crew_.plans_queues(id)});
  }

  void follow(const LogSpan& span) {
    if (span.entries->empty()) return;
    const auto changes = ledger_.apply(span);
    for (auto& [id, member] : crew_.members()) {
      if (member.batch) member.batch->meanwhile.merge(changes);
      // A message between processes is dear, so a worker's log waits for its next batch.
      auto& unsent = lines_.at(id).unsent;
      member.is_remote ? unsent.add(span) : send_log(id, span);
      if (unsent.is_full()) send_log(id, unsent.take());
    }
    if (inspector_ && is_synced_) self_->send(inspector_, LogUpdate{context_.epoch, span});
    queue_.follow(span, changes, self_->clock().now());
    const bool has_gangs = ledger_.queues().waiting() > 0;
    turn_is_due_ |= has_gangs && changes.kinds != 0;
    steps_are_due_ |= !changes.gangs.empty() || (has_gangs && (changes.kinds & ~change::pod_placed) != 0);
  }

  void settle(const LedgerUpdate& update) {
    const auto id = crew_.holder_of(update.batch);
    if (!id) return;
    const auto now = self_->clock().now();
    const auto batch = crew_.finish(*id, update.pace);
    count_proposals(crew_.members().at(*id).name, update);
    for (const auto& verdict : update.verdicts) {
      if (!verdict.queued) queue_.settle(verdict, batch.meanwhile, now);
      turn_.refused |= verdict.queued && verdict.outcome == Outcome::conflict;
      for (const auto& question : verdict.questions) consult(question, verdict.queued);
    }
    if (!crew_.plans_queues(*id)) return;
    last_turn_ = update.turn;
    steps_are_due_ |= last_turn_.unfinished || turn_.refused;
    if (last_turn_.released) queue_.wake_all(now);
  }

  void count_proposals(const std::string& scheduler, const LedgerUpdate& update) {
    const auto count = [&](Outcome outcome) {
      return static_cast<double>(std::ranges::count(update.verdicts, outcome, &Verdict::outcome));
    };
    proposals_(scheduler, "accepted").Increment(count(Outcome::accepted));
    proposals_(scheduler, "unschedulable").Increment(count(Outcome::unschedulable) + count(Outcome::error));
    proposals_(scheduler, "conflict").Increment(static_cast<double>(update.pace.conflicts));
  }

  void consult(const Question& question, bool queued) {
    Consult request{ledger_.find_pod(question.uid)->pod, question};
    request.keeps_replies = profiles_.first().records(*request.pod);
    for (const auto& candidate : question.candidates) {
      for (const auto& uid : candidate.victims) {
        if (const auto* victim = ledger_.find_pod(uid)) request.victims.push_back(victim->pod);
      }
    }
    const auto advise = [this, queued](Advice& advice) {
      queued ? turn_.advice.push_back(std::move(advice)) : queue_.advise(std::move(advice));
      steps_are_due_ |= queued;
      dispatch();
    };
    // If the adapter fails, this actor is restarted with it.
    self_->request(cluster_, caf::infinite, std::move(request)).then(advise, [](const caf::error&) {});
  }

  void dispatch() {
    const auto now = self_->clock().now();
    const auto date = context_.environment->date(now);
    if (last_turn_.next <= date) {
      steps_are_due_ = true;
      last_turn_.next = WallTime::max();
    }
    for (auto overdue = crew_.next_overdue(); overdue && overdue->first <= now; overdue = crew_.next_overdue())
      dismiss(overdue->second);
    if (crew_.appoint_planner()) {
      turn_ = {.is_first = true};
      steps_are_due_ = true;
      if (!ledger_.reserved().gang.empty()) queue_.wake_all(now);
    }
    queue_.end_backoffs(now);
    while (binder_wants_more_ && start_batch(now, date)) {
    }
    alarm_.set(self_, std::min({queue_.end_backoffs(now), instant_of(last_turn_.next, now, date),
                                crew_.next_overdue().value_or(std::pair{never, 0}).first}));
    metrics_.show(queue_, std::min(last_turn_.active, ledger_.queues().waiting()), ledger_.queues().waiting());
  }

  bool start_batch(Instant now, WallTime date) {
    const auto size = context_.options.batch_size;
    const Crew::Work work{
        queue_.has_next() ? static_cast<double>(queue_.count(Stage::active)) / static_cast<double>(size) : 0,
        turn_is_due_, steps_are_due_ || !ledger_.reserved().gang.empty()};
    const auto offer = crew_.offer(work);
    if (!offer) return false;
    const bool plans_queues = crew_.plans_queues(offer->member);
    auto units = queue_.take(size, queue_.count(Stage::in_flight) == 0, now, offer->least_priority);
    // A turn with no units could take no step ahead of a pod that waits, so it would only come round again.
    if (units.empty() && (!plans_queues || !(turn_is_due_ || steps_are_due_) || queue_.has_next())) return false;

    Crew::Batch batch{.sent_at = now, .is_alone = work.needs_planner};
    std::ranges::transform(units, std::back_inserter(batch.units), &Unit::uid);
    if (!units.empty()) batch.priority = ledger_.find_pod(units.front().uid)->pod->priority;
    auto& [scheduler, unsent] = lines_.at(offer->member);
    if (!unsent.empty()) send_log(offer->member, unsent.take());
    self_->send(scheduler,
                Assignment{context_.epoch, crew_.start(offer->member, std::move(batch)), std::move(units),
                           context_.options.explain, plans_queues ? std::optional{next_turn(date)} : std::nullopt,
                           offer->first_choice});
    return true;
  }

  Turn next_turn(WallTime date) {
    turn_is_due_ = steps_are_due_ = false;
    auto turn = std::exchange(turn_, {});
    turn.now = date;
    turn.budget = context_.options.batch_size;
    turn.open_ended = !queue_.has_next();
    turn.max_errors = context_.options.max_errors;
    turn.poll_extenders = context_.environment->housekeeping;
    return turn;
  }

  Handle::pointer self_;
  SchedulingContext context_;
  ClusterActor cluster_;
  Profiles profiles_;
  Ledger ledger_{profiles_.rules()};
  QueueMetrics metrics_;
  SchedulingQueue queue_;
  CounterMetric proposals_;
  Crew crew_{context_.options.crew};
  std::map<Crew::Id, Line> lines_;
  LogListener inspector_;
  /// The binder's first update has come.
  bool is_synced_ = false;

  bool binder_wants_more_ = true;
  /// What the next turn must know.
  Turn turn_;
  TurnResult last_turn_;
  /// Something has changed while gangs wait.
  bool turn_is_due_ = false;
  /// It is likely to let one of them take a step.
  bool steps_are_due_ = false;
  Alarm alarm_;
};

}  // namespace

DispatcherActor spawn_dispatcher(caf::actor_system& system, const SchedulingContext& context,
                                 const ClusterActor& cluster) {
  return spawn_state<Dispatcher>(system, context, cluster);
}

}  // namespace troupe

#include "actors/scheduling/scheduling.hpp"
#include "actors/scheduling/scheduling_metrics.hpp"
#include "actors/scheduling/use_metrics.hpp"
#include "core/binding/binding_state.hpp"
#include "core/explain/attempt_recorder.hpp"
#include "core/explain/eviction_preview.hpp"
#include "messages/scheduling.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// Enough to keep the API server busy, and few enough that an urgent pod does not wait long behind them.
constexpr std::size_t bind_window = 256;
// The figures change with every bind, and are worked out for all queues or all quotas at once.
constexpr Duration queue_updates_every = 200ms;
constexpr Duration quota_updates_every = 500ms;

// A Queue or PodGroup write costs the API server as much as several binds, so send fewer while binds are backed up.
constexpr Duration busy_updates_every = 1s;
constexpr Duration longest_queue_silence = 5s;
constexpr Duration longest_silence = 30s;
/// A dry run plans for the whole backlog at once, so it waits this long in between, or ten times as long as that took.
constexpr Duration previews_every = 2s;

class Binder {
 public:
  using Handle = BinderActor;

  Binder(Handle::pointer self, SchedulingContext context, BinderPeers peers)
      : self_{self},
        context_{std::move(context)},
        peers_{std::move(peers)},
        state_{context_.options.config, context_.options.max_errors},
        metrics_{context_.environment->metrics, *context_.options.config},
        use_metrics_{*context_.environment, [&clock = self->clock()] { return clock.now(); }} {
    if (!context_.environment->pods_end) state_.placeholders().keep_for_ever();
    if (config().dry_run) preview_.emplace(context_.options.config);
    self_->send(peers_.cluster, Subscribe{context_.epoch, ClusterListener{self_}, config().extenders});
  }

  Handle::behavior_type behavior() {
    return {
        [this](ClusterChanges& update) { observe(update); },
        [this](const WriteResults& results) { settle(results); },
        [this](Tick) { settle({}); },
        [this](const Proposals& batch) {
          if (batch.epoch == context_.epoch) judge(batch);
        },
    };
  }

 private:
  struct OpenBind {
    Instant since;
    /// Set once the bind no longer counts against `bind_window`: its outcome is unknown, or an extender has it.
    bool answered = false;
  };

  void observe(ClusterChanges& update) {
    const auto now = self_->clock().now();
    if (!synced_) state_.start_at(context_.environment->date(now));
    state_.observe(update.access);
    for (const auto& change : update.changes) {
      if (config().dry_run) judge_foreign_bind(change);
      state_.observe(change);
      if (const auto* pod = as<Pod>(change.object))
        metrics_.observe(*pod, !change.removed && pod->needs_node() && !pod->gated && state_.profiles().serving(*pod),
                         now);
    }
    state_.adopt(update.unsettled);
    send_effects();
    if (!update.warnings.empty() && !config().dry_run)
      self_->send(peers_.recorder, RecordEvents{std::move(update.warnings)});
    if (!std::exchange(synced_, true)) {
      log::info(config().dry_run ? "watching another scheduler on " : "scheduling on ",
                counted(state_.ledger().nodes().count(), "node"), " that hold ",
                counted(state_.ledger().placed_count(), "pod"));
      context_.environment->evictions.with(
          [&](EvictionLog& log) { log.since = log.since.value_or(context_.environment->date(now)); });
      context_.environment->ready = true;
    }
    self_->request(peers_.dispatcher, caf::infinite, make_update())
        .then([this] { self_->send(peers_.cluster, ChangesApplied{context_.epoch}); }, [](const caf::error&) {});
  }

  void judge(const Proposals& batch) {
    BatchPace pace{batch.deciding, unanswered_ < bind_window / 4, !wants_more()};
    auto verdicts = state_.judge(batch.view, batch.proposals, self_->clock().now());
    if (batch.cycle.reserved) state_.note(*batch.cycle.reserved);
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      if (verdicts[i].outcome == Outcome::conflict && !batch.proposals[i].decisions.empty()) {
        metrics_.conflict();
        ++pace.conflicts;
      }
      if (verdicts[i].outcome == Outcome::conflict || verdicts[i].outcome == Outcome::extender_request) continue;
      if (!batch.proposals[i].victims.empty()) metrics_.evicting(batch.proposals[i].victims.size());
      for (const auto& decision : batch.proposals[i].decisions) {
        const auto& pod = *state_.ledger().find_pod(decision.uid)->pod;
        metrics_.decided(profile_of(pod), decision);
        log::debug("pod ", pod.ns, "/", pod.name, ": ", decision.node.empty() ? *decision.message : decision.node);
        if (decision.explanation) recorder_.decided(state_.ledger().find_pod(decision.uid)->pod, decision);
      }
    }
    send_effects();
    auto update = make_update(batch.batch, std::move(verdicts));
    update.cycle = batch.cycle;
    update.pace = pace;
    self_->send(peers_.dispatcher, std::move(update));
  }

  void settle(const WriteResults& results) {
    const auto now = self_->clock().now();
    const bool wanted_more = wants_more();
    state_.settle(results, context_.environment->date(now));
    for (const auto& [eviction, outcome, detail] : results.evictions) {
      if (outcome == EvictionOutcome::evicted) note_eviction(eviction, context_.environment->date(now));
      if (outcome == EvictionOutcome::refused)
        log::warn("cannot evict pod ", eviction.victim->full_name(), ": ", detail);
    }
    for (const auto& result : results.binds) {
      const auto& pod = *result.binding.pod;
      if (result.outcome == BindOutcome::refused) log::warn("cannot bind pod ", pod.full_name(), ": ", result.detail);
      recorder_.bind_ended(result, config());
      if (result.outcome == BindOutcome::bound) {
        ++context_.environment->binds;
        metrics_.bound(pod, now);
      }
      const auto open = open_binds_.find(pod.uid);
      if (open == open_binds_.end()) continue;
      if (!std::exchange(open->second.answered, true)) --unanswered_;
      if (result.outcome == BindOutcome::unknown) continue;
      metrics_.bind_ended(profile_of(pod), result.outcome == BindOutcome::bound, now - open->second.since);
      open_binds_.erase(open);
    }
    send_effects();
    auto update = make_update();
    if (!update.span.entries->empty() || update.wants_more != wanted_more)
      self_->send(peers_.dispatcher, std::move(update));
  }

  void note_eviction(const Eviction& eviction, WallTime date) const {
    log::info("evicted pod ", eviction.victim->full_name(), " from ", eviction.node, " for ", eviction.cause());
    context_.environment->evictions.with([&](EvictionLog& log) {
      log.add({date, eviction.victim, eviction.node, eviction.preemptor, eviction.reason, eviction.message,
               eviction.queue, eviction.charged});
    });
  }

  void judge_foreign_bind(const ObjectChange& change) {
    const auto* pod = change.removed ? nullptr : as<Pod>(change.object);
    const auto* before = pod && !pod->node.empty() ? state_.ledger().find_pod(pod->uid) : nullptr;
    const auto* profile = before && before->waiting() ? state_.profiles().serving(*pod) : nullptr;
    if (!profile) return;
    const auto opinion = SecondOpinion::on(state_.ledger(), *profile, *before->pod, pod->node);
    opinion.outcome == SecondOpinion::Outcome::does_not_fit ? log::info(opinion.text()) : log::debug(opinion.text());
    context_.environment->trial.with([&](DryRunTally& tally) { tally.add(opinion); });
    ++context_.environment->binds;
  }

  void send_records() {
    auto records = recorder_.take(state_.ledger());
    if (records.empty()) return;
    context_.environment->attempts.with([&](RecentAttempts& recent) {
      for (const auto& record : records) {
        if (record.explanation->stages) recent.keep(record);
      }
    });
    self_->send(peers_.cluster, KeepExplanations{std::move(records)});
  }

  void send_effects() {
    const auto now = self_->clock().now();
    const auto date = context_.environment->date(now);
    alarm_.set(self_, std::min(state_.expire(now), instant_of(state_.advance(date), now, date)));
    if (config().dry_run) return;
    auto [writes, events, starts] = state_.take_effects();
    use_metrics_.follow(state_.use_meter(), date);
    for (const auto& [queue, since] : starts) use_metrics_.started(queue, date - since);
    for (const auto& binding : writes.binds) {
      const bool is_new = open_binds_.emplace(binding.pod->uid, OpenBind{now, binding.by_extender}).second;
      if (is_new && !binding.by_extender) ++unanswered_;
    }
    for (const auto& pod : state_.take_failures()) metrics_.failed_later(profile_of(*pod));
    if (!writes.empty()) self_->send(peers_.cluster, WritePods{context_.epoch, std::move(writes)});
    if (!events.empty()) self_->send(peers_.recorder, RecordEvents{std::move(events)});
    send_records();
  }

  LedgerUpdate make_update(std::uint64_t batch = 0, std::vector<Verdict> verdicts = {}) {
    metrics_.show(state_.ledger());
    LedgerUpdate update{context_.epoch, state_.take_log(), batch, std::move(verdicts), wants_more()};
    send_updates();
    if (preview_) preview_evictions(update.span);
    return update;
  }

  void preview_evictions(const LogSpan& span) {
    preview_->follow(span);
    if (!preview_->is_stale() || !may_send(next_preview_, previews_every)) return;
    const auto began = self_->clock().now();
    for (auto& eviction : preview_->take_new(state_.ledger(), context_.environment->date(began))) {
      log::info(eviction.text());
      context_.environment->trial.with([&](DryRunTally& tally) { tally.add(std::move(eviction)); });
    }
    next_preview_ = std::max(next_preview_, began + (10 * (self_->clock().now() - began)));
  }

  void send_updates() {
    auto& queue_reporter = state_.queue_reporter();
    const auto now = self_->clock().now();
    const bool is_busy = unanswered_ >= bind_window / 4;
    if (peers_.queues && queue_reporter.has_updates() &&
        may_send(next_queue_updates_, is_busy ? busy_updates_every : queue_updates_every)) {
      const bool only_urgent = is_busy && now < next_full_updates_;
      if (!only_urgent) next_full_updates_ = now + longest_silence;
      const bool skips_figures = is_busy && now < next_queue_figures_;
      if (!skips_figures) next_queue_figures_ = now + longest_queue_silence;
      if (auto updates = queue_reporter.take_queue_updates(skips_figures); !updates.empty())
        self_->send(peers_.queues, std::move(updates));
      if (auto updates = queue_reporter.take_group_updates(only_urgent); !updates.groups.empty())
        self_->send(peers_.groups, std::move(updates));
      if (queue_reporter.has_updates()) alarm_.set(self_, next_queue_updates_);
    }
    auto& topology_reporter = state_.topology_reporter();
    if (peers_.groups && topology_reporter.has_updates() && may_send(next_topology_warnings_, 1s)) {
      if (auto warnings = topology_reporter.take_warnings(); !warnings.empty())
        self_->send(peers_.recorder, RecordEvents{std::move(warnings)});
    }
    auto& quota_reporter = state_.quota_reporter();
    if (peers_.quotas && quota_reporter.has_updates() && may_send(next_quota_updates_, quota_updates_every)) {
      if (auto updates = quota_reporter.take_quota_updates()) self_->send(peers_.quotas, std::move(*updates));
      if (auto updates = quota_reporter.take_profile_updates()) self_->send(peers_.profiles, std::move(*updates));
      if (auto warnings = quota_reporter.take_warnings(); !warnings.empty())
        self_->send(peers_.recorder, RecordEvents{std::move(warnings)});
    }
  }

  /// Rate limit: if it is too soon, returns false and sets the alarm for `next`.
  bool may_send(Instant& next, Duration every) {
    const auto now = self_->clock().now();
    if (now < next) {
      alarm_.set(self_, next);
      return false;
    }
    next = now + every;
    return true;
  }

  const SchedulerConfig& config() const { return *context_.options.config; }
  bool wants_more() const { return unanswered_ < bind_window; }
  const std::string& profile_of(const Pod& pod) const { return *state_.profiles().serving(pod)->name(); }

  Handle::pointer self_;
  SchedulingContext context_;
  BinderPeers peers_;
  BindingState state_;
  AttemptMetrics metrics_;
  UseMetrics use_metrics_;
  AttemptRecorder recorder_;
  absl::flat_hash_map<std::string, OpenBind> open_binds_;
  std::size_t unanswered_ = 0;
  bool synced_ = false;
  Instant next_queue_updates_ = Instant::min();
  Instant next_quota_updates_ = Instant::min();
  Instant next_topology_warnings_;
  Instant next_queue_figures_ = Instant::min();
  Instant next_full_updates_ = Instant::min();
  std::optional<EvictionPreview> preview_;
  Instant next_preview_ = Instant::min();
  Alarm alarm_;
};

}  // namespace

BinderActor spawn_binder(caf::actor_system& system, const SchedulingContext& context, const BinderPeers& peers) {
  return spawn_state<Binder>(system, context, peers);
}

}  // namespace troupe

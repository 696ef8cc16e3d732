#include "actors/scheduling/scheduling.hpp"
#include "actors/scheduling/scheduling_metrics.hpp"
#include "core/binding/arbiter.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// Enough to keep the API server busy, and few enough that an urgent pod does not wait long behind them.
constexpr std::size_t bind_window = 256;

class Binder {
 public:
  using Handle = BinderActor;

  Binder(Handle::pointer self, SchedulingContext context, ClusterActor cluster, DispatcherActor dispatcher,
         RecorderActor recorder)
      : self_{self},
        context_{std::move(context)},
        cluster_{std::move(cluster)},
        dispatcher_{std::move(dispatcher)},
        recorder_{std::move(recorder)},
        arbiter_{context_.options.config},
        metrics_{context_.environment->metrics, *context_.options.config} {
    self_->send(cluster_, Subscribe{context_.epoch, ClusterListener{self_}});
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
    /// It does not count against the window if its outcome is unknown, or an extender has it: both may take long.
    bool answered = false;
  };

  void observe(ClusterChanges& update) {
    arbiter_.hide(update.hidden);
    for (const auto& change : update.changes) arbiter_.observe(change);
    arbiter_.adopt(update.unsettled);
    send_effects();
    if (!update.warnings.empty()) self_->send(recorder_, RecordEvents{std::move(update.warnings)});
    if (!std::exchange(synced_, true)) {
      log::info("scheduling on ", counted(arbiter_.ledger().nodes().count(), "node"), " that hold ",
                counted(arbiter_.ledger().placed_count(), "pod"));
      context_.environment->ready = true;
    }
    self_->request(dispatcher_, caf::infinite, make_update())
        .then([this] { self_->send(cluster_, ChangesApplied{context_.epoch}); }, [](const caf::error&) {});
  }

  void judge(const Proposals& batch) {
    auto verdicts = arbiter_.judge(batch.view, batch.proposals, self_->clock().now());
    KeepExplanations explanations;
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      if (verdicts[i].outcome == Outcome::conflict) metrics_.conflict();
      if (verdicts[i].outcome == Outcome::conflict || verdicts[i].outcome == Outcome::question) continue;
      for (const auto& decision : batch.proposals[i].decisions) {
        const auto& pod = *arbiter_.ledger().find_pod(decision.uid)->pod;
        metrics_.decided(profile_of(pod), decision);
        log::debug("pod ", pod.ns, "/", pod.name, ": ", decision.node.empty() ? *decision.message : decision.node);
        if (decision.explanation) explanations.by_uid.emplace_back(decision.uid, *decision.explanation);
      }
    }
    if (!explanations.by_uid.empty()) self_->send(cluster_, std::move(explanations));
    send_effects();
    self_->send(dispatcher_, make_update(batch.batch, std::move(verdicts)));
  }

  void settle(const WriteResults& results) {
    const auto now = self_->clock().now();
    const bool wanted_more = wants_more();
    arbiter_.settle(results);
    for (const auto& [eviction, outcome, detail] : results.evictions) {
      const auto victim = eviction.victim->full_name();
      if (outcome == EvictionOutcome::evicted)
        log::info("evicted pod ", victim, " from ", eviction.node, " for ", eviction.preemptor->full_name());
      if (outcome == EvictionOutcome::refused) log::warn("cannot evict pod ", victim, ": ", detail);
    }
    for (const auto& result : results.binds) {
      const auto& pod = *result.binding.pod;
      if (result.outcome == BindOutcome::refused) log::warn("cannot bind pod ", pod.full_name(), ": ", result.detail);
      const auto open = open_binds_.find(pod.uid);
      if (open == open_binds_.end()) continue;
      if (!std::exchange(open->second.answered, true)) --unanswered_;
      if (result.outcome == BindOutcome::unknown) continue;
      metrics_.bind_ended(profile_of(pod), result.outcome == BindOutcome::bound, now - open->second.since);
      open_binds_.erase(open);
    }
    send_effects();
    auto update = make_update();
    if (!update.span.entries->empty() || update.wants_more != wanted_more) self_->send(dispatcher_, std::move(update));
  }

  void send_effects() {
    const auto now = self_->clock().now();
    alarm_.set(self_, arbiter_.expire(now));
    auto [writes, events] = arbiter_.take_effects();
    for (const auto& binding : writes.binds) {
      const bool is_new = open_binds_.emplace(binding.pod->uid, OpenBind{now, binding.by_extender}).second;
      if (is_new && !binding.by_extender) ++unanswered_;
    }
    for (const auto& pod : arbiter_.take_failures()) metrics_.failed_later(profile_of(*pod));
    if (!writes.empty()) self_->send(cluster_, WritePods{context_.epoch, std::move(writes)});
    if (!events.empty()) self_->send(recorder_, RecordEvents{std::move(events)});
  }

  LedgerUpdate make_update(std::uint64_t batch = 0, std::vector<Verdict> verdicts = {}) {
    metrics_.show(arbiter_.ledger());
    return {context_.epoch, arbiter_.take_log(), batch, std::move(verdicts), wants_more()};
  }

  bool wants_more() const { return unanswered_ < bind_window; }
  const std::string& profile_of(const Pod& pod) const { return *arbiter_.profiles().serving(pod)->name(); }

  Handle::pointer self_;
  SchedulingContext context_;
  ClusterActor cluster_;
  DispatcherActor dispatcher_;
  RecorderActor recorder_;
  Arbiter arbiter_;
  AttemptMetrics metrics_;
  absl::flat_hash_map<std::string, OpenBind> open_binds_;
  std::size_t unanswered_ = 0;
  bool synced_ = false;
  Alarm alarm_;
};

}  // namespace

BinderActor spawn_binder(caf::actor_system& system, const SchedulingContext& context, const ClusterActor& cluster,
                         const DispatcherActor& dispatcher, const RecorderActor& recorder) {
  return spawn_state<Binder>(system, context, cluster, dispatcher, recorder);
}

}  // namespace troupe

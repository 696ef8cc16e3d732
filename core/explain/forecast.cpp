#include "core/explain/forecast.hpp"

#include "core/binding/binding_state.hpp"
#include "core/binding/claim_life.hpp"
#include "core/model/pod_life.hpp"
#include "core/scheduling/scheduler_state.hpp"
#include "core/scheduling/scheduling_queue.hpp"

namespace troupe {
namespace {

// Work is counted, not timed, so that `simulate` repeats exactly. A unit takes about a microsecond.
constexpr std::int64_t most_forecast_work = 4'000'000;
/// If following each end would take more than this, pods end in groups.
constexpr std::int64_t most_exact_work = 1'000'000;
/// Such a group is at most this part of the running pods. It starts small, so that near starts stay close to exact.
constexpr std::int64_t groups_of_ends = 8;

}  // namespace

/// Plays the dispatcher, the API server and the kubelets.
class Forecast::Run {
 public:
  Run(Forecast& forecast, const Ledger& ledger, const Shared<SchedulerConfig>& config, WallTime now)
      : forecast_{forecast}, start_{now}, now_{now}, profiles_{config}, binder_{config}, scheduler_{config, {}} {
    binder_.restore(ledger.snapshot());
    // In the order of the nodes, so that a forecast repeats exactly.
    for (NodeId row = 0; row < ledger.nodes().row_count(); ++row) {
      for (const auto* record : ledger.nodes().records_on(row)) {
        for (const auto* claim : record->assumed() ? ledger.claims().of(*record->pod) : ClaimUsage::States{}) {
          if (claim->allocation())
            write_claim({ClaimWrite::Verb::allocate, record->pod, *claim->claim(), *claim->allocation()});
        }
        if (record->assumed()) observe(as_bound(*record->watched, ledger.nodes().name(row), now, false));
        expect_end(record->pod->uid, false);
      }
    }
  }

  void run() {
    for (left_ = std::ssize(forecast_.starts_); now_ != WallTime::max() && left_ > 0;) {
      forecast_.is_cut_short_ = work_ > most_forecast_work;
      if (forecast_.is_cut_short_) return;
      if (!schedule()) skip_to(next_event());
    }
  }

 private:
  static constexpr std::size_t batch_size = 4096;

  struct End {
    std::string uid;
    bool is_guess = false;
  };

  const Ledger& ledger() const { return binder_.ledger(); }
  Instant instant() const { return Instant{} + (now_ - start_); }
  void observe(Pod pod, bool removed = false) { binder_.observe(ObjectChange{Shared{std::move(pod)}, removed}); }

  void expect_end(const std::string& uid, bool is_start_a_guess) {
    const auto end = expected_end_of(ledger(), *ledger().find_pod(uid), now_);
    if (end.at != WallTime::max()) ends_.emplace(end.at, End{uid, end.is_guess || is_start_a_guess});
  }

  void follow_log() {
    next_deadline_ = binder_.advance(now_);
    carry_out(binder_.take_effects().writes);
    const auto span = binder_.take_log();
    const auto changes = scheduler_.follow(span);
    queue_.follow(span, changes, instant());
    is_due_ |= changes.kinds != 0 || !changes.workloads.empty();
  }

  /// One batch. False if there is nothing to do at present.
  bool schedule() {
    follow_log();
    const auto units = queue_.take(batch_size, true, instant());
    if (units.empty() && !std::exchange(is_due_, false) && now_ < next_cycle_) return false;
    const Cycle cycle{.now = now_,
                      .budget = batch_size,
                      .open_ended = !queue_.has_next(),
                      .refused = std::exchange(was_refused_, false)};
    const auto changes_before = scheduler_.ledger().changes_made();
    const auto result = scheduler_.propose(units, &cycle, false);
    const auto verdicts = binder_.judge(scheduler_.sequence(), result.proposals, instant());
    if (result.cycle.reserved) binder_.note(*result.cycle.reserved);
    const auto work_of_a_try = 15 + (ledger().nodes().count() / 50);
    work_ += static_cast<std::int64_t>(((units.size() + result.cycle.tried) * work_of_a_try) + (ends_.size() / 8) +
                                       scheduler_.ledger().changes_made() - changes_before) +
             (left_ / 2);
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      const auto& proposal = result.proposals[i];
      was_refused_ |= verdicts[i].queued && verdicts[i].outcome == Outcome::conflict;
      if (verdicts[i].outcome == Outcome::accepted) start(proposal);
    }
    follow_log();
    for (const auto& verdict : verdicts) {
      if (!verdict.queued) queue_.settle(verdict, {}, instant());
    }
    if (result.cycle.released) queue_.wake_all(instant());
    is_due_ |= result.cycle.unfinished || was_refused_;
    next_cycle_ = result.cycle.next;
    return true;
  }

  void start(const Proposal& proposal) {
    auto estimate = last_end_;
    estimate.at = now_;
    for (const auto& decision : proposal.decisions) estimate.is_guess |= guessed_nodes_.contains(decision.node);
    for (const auto& decision : proposal.decisions) {
      const auto& pod = *ledger().find_pod(decision.uid)->watched;
      observe(as_running(as_bound(pod, decision.node, now_, proposal.passes), now_));
      expect_end(decision.uid, estimate.is_guess);
      const auto own = forecast_.starts_.find(decision.uid);
      if (own != forecast_.starts_.end() && !std::exchange(own->second, estimate)) --left_;
    }
  }

  /// Binds are made as they are accepted, and statuses change no decision.
  void carry_out(const PodWrites& writes) {
    for (const auto& write : writes.claims) binder_.settle({.claims = {{write, write_claim(write)}}}, now_);
    for (const auto& write : writes.volumes) {
      if (!write.volume) continue;
      auto volume = **write.volume;
      volume.claim = {write.claim->ns, write.claim->name, write.claim->uid};
      binder_.observe(ObjectChange{Shared{std::move(volume)}});
    }
    for (const auto& plan : writes.evictions) {
      for (const auto& eviction : plan) {
        const auto* victim = ledger().find_pod(eviction.victim->uid);
        if (!victim) continue;
        evicted_.insert(victim->pod->uid);
        ends_.emplace(now_ + std::chrono::seconds{victim->pod->grace_seconds},
                      End{victim->pod->uid, last_end_.is_guess});
        observe(as_evicting(*victim->watched));
      }
    }
  }

  /// Returns why it failed, if it did.
  std::string write_claim(const ClaimWrite& write) {
    auto [claim, failure] = after_write(write, ledger().store().find<ResourceClaim>(write.claim->full_name()));
    if (failure.empty())
      binder_.observe(ObjectChange{claim ? Shared{as_attached(std::move(*claim))} : write.claim, !claim});
    return failure;
  }

  WallTime next_event() {
    const auto backoff = queue_.end_backoffs(instant());
    return std::min(
        {next_deadline_, next_cycle_, ends_.empty() ? WallTime::max() : ends_.begin()->first,
         backoff == never ? WallTime::max() : start_ + std::chrono::ceil<WallTime::duration>(backoff - Instant{})});
  }

  /// On a large cluster with a deep backlog, a cycle for each end would take minutes.
  bool must_group_ends() {
    if (ended_ == 0) work_before_ends_ = work_;
    const auto spent = work_ - work_before_ends_;
    groups_ends_ = groups_ends_ || (spent > most_exact_work / 20 && spent + (spent / ended_ * left_) > most_exact_work);
    return groups_ends_ && !ends_.empty();
  }

  void skip_to(WallTime time) {
    auto last_to_end = time;
    if (must_group_ends()) {
      // They all end when the middle one does, so that the errors cancel.
      const auto half = std::min<std::int64_t>(std::ssize(ends_), 2 * ended_) / groups_of_ends / 2;
      const auto middle = std::next(ends_.begin(), half);
      std::tie(time, last_to_end) = std::pair{middle->first, std::next(middle, half)->first};
    }
    // Beyond this the clock of the backoffs would overflow.
    now_ = time - start_ > 24h * 365 * 200 ? WallTime::max() : std::max(now_, time);
    if (now_ == WallTime::max()) return;
    ++work_;
    last_end_ = {};
    while (!ends_.empty() && ends_.begin()->first <= std::max(now_, last_to_end))
      end(ends_.extract(ends_.begin()).mapped());
  }

  void end(const End& end) {
    const auto* record = ledger().find_pod(end.uid);
    if (!record) return;
    const auto pod = record->watched;
    std::vector<Shared<ResourceClaim>> claims;
    for (const auto* claim : ledger().claims().of(*pod)) {
      if (claim->object) claims.push_back(*claim->object);
    }
    work_ += 10;
    ++ended_;
    last_end_.is_guess |= end.is_guess;
    if (last_end_.after->empty()) last_end_.after = Workload{*record}.full_name();
    if (end.is_guess) guessed_nodes_.insert(pod->node);
    if (!pod->terminating) observe(as_succeeded(*pod));
    observe(pod->terminating ? *pod : as_succeeded(*pod), true);
    const auto again = evicted_.erase(end.uid) > 0 && is_replaced(*pod)
                           ? std::optional{as_submitted(*pod, end.uid + "+", now_)}
                           : std::nullopt;
    for (const auto& claim : claims) {
      auto after = after_end_of(*pod, *claim);
      if (!after && again && !claim->is_extended) after = remade_for(*again, *claim);
      binder_.observe(ObjectChange{after ? Shared{std::move(*after)} : claim, !after});
    }
    if (again) observe(*again);
  }

  Forecast& forecast_;
  WallTime start_;
  WallTime now_;
  Profiles profiles_;
  BindingState binder_;
  SchedulerState scheduler_;
  QueueObserver no_metrics_;
  SchedulingQueue queue_{scheduler_.ledger(), profiles_, no_metrics_};

  std::multimap<WallTime, End> ends_;
  absl::flat_hash_set<std::string> evicted_;
  /// What has ended at the present instant.
  StartEstimate last_end_;
  /// The nodes on which a pod has ended at a guessed time.
  absl::flat_hash_set<std::string> guessed_nodes_;
  WallTime next_deadline_;
  WallTime next_cycle_;
  bool is_due_ = true;
  bool was_refused_ = false;
  /// Of the pods that waited at the start.
  std::int64_t left_ = 0;
  std::int64_t work_ = 0;
  std::int64_t work_before_ends_ = 0;
  std::int64_t ended_ = 0;
  bool groups_ends_ = false;
};

Forecast::Forecast(const Ledger& ledger, SchedulerConfig config, WallTime now) {
  ledger.for_each_pod([&](const PodRecord& record) {
    if (record.is_pending() && !record.pod->is_placeholder) starts_.try_emplace(record.pod->uid);
  });
  if (starts_.empty() || (!ledger.has_run_times() && ledger.leaving().empty())) return;
  config.extenders.clear();
  config.dry_run = config.annotates_all = false;
  Run{*this, ledger, std::move(config), now}.run();
}

const StartEstimate* Forecast::start_of(const std::string& uid) const {
  const auto found = starts_.find(uid);
  return found != starts_.end() && found->second ? &*found->second : nullptr;
}

const Forecast& ForecastCache::get(const Ledger& ledger, const SchedulerConfig& config,
                                   const std::function<WallTime()>& clock, const std::string& uid) {
  const auto now = clock();
  const auto life = std::max<WallTime::duration>(50 * cost_, ledger.sequence() == sequence_ ? 10s : 0s);
  if (now >= made_at_ && now < made_at_ + life && (uid.empty() || forecast_.covers(uid))) return forecast_;
  forecast_ = {ledger, config, now};
  sequence_ = ledger.sequence();
  made_at_ = now;
  cost_ = clock() - now;
  return forecast_;
}

}  // namespace troupe

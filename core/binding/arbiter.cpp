#include "core/binding/arbiter.hpp"

#include "core/placement/preemption.hpp"

namespace troupe {
namespace {

constexpr std::string_view error_reason = "SchedulerError";

bool changes_the_ledger(const Proposal& proposal) {
  return proposal.placed ||
         std::ranges::any_of(proposal.decisions, [](const Decision& each) { return !each.victims.empty(); });
}

}  // namespace

void Arbiter::observe(const ObjectChange& change) {
  const auto* pod = as<Pod>(change.object);
  // From then on the ledger is ahead of the status, which is only its echo.
  const bool brings_nomination = pod && !pod->nominated_node->empty() && pod->needs_node() && !change.removed &&
                                 !ledger_.find_pod(pod->uid) && profiles_.serving(*pod);
  append(change);
  if (brings_nomination) append(Nomination{pod->uid, *pod->nominated_node});
  if (pod && (change.removed || !pod->needs_node())) nominee_conditions_.erase(pod->uid);
  for (auto& ended : volume_waits_.observe(change)) settle(std::move(ended));
}

void Arbiter::hide(KindSet kinds) {
  if (kinds != ledger_.catalog().hidden()) append(HiddenKinds{kinds});
}

void Arbiter::adopt(const PodWrites& unsettled) {
  for (const auto& binding : unsettled.binds) append(Assumption{binding.pod->uid, binding.node});
  for (const auto& status : unsettled.statuses) append(Nomination{status.pod->uid, status.nominated_node});
  for (const auto& eviction : unsettled.evictions) append(Doom{eviction.victim->uid});
}

std::vector<Verdict> Arbiter::judge(Sequence view, std::span<const Proposal> proposals, Instant now) {
  const bool stale = disturbed_at_ > view;
  // Once a proposal is refused, the scheduler's later answers rest on something that did not happen.
  bool diverged = false;
  std::vector<Verdict> verdicts;
  verdicts.reserve(proposals.size());
  for (const auto& proposal : proposals) {
    const bool holds = pods_unchanged(proposal, view) && (proposal.placed || !diverged) &&
                       (!(stale || diverged) || still_holds(proposal));
    verdicts.push_back(holds ? carry_out(proposal, now) : Verdict{proposal.unit, Outcome::conflict});
    diverged |= !holds && changes_the_ledger(proposal);
  }
  return verdicts;
}

void Arbiter::settle(const WriteResults& results) {
  for (const auto& result : results.binds) settle(result);
  for (const auto& result : results.evictions) settle(result);
  for (const auto& [pod, detail] : results.volumes) {
    if (auto binding = volume_waits_.end(pod->uid)) settle(VolumeWaits::Ended{std::move(*binding), detail});
  }
}

Instant Arbiter::expire(Instant now) {
  for (auto& ended : volume_waits_.expire(now)) settle(std::move(ended));
  return volume_waits_.next_deadline();
}

LogSpan Arbiter::take_log() {
  const auto from = ledger_.sequence() - log_.size();
  return {from, ledger_.sequence(), std::exchange(log_, {})};
}

void Arbiter::append(LogEntry entry) {
  Changes changes;
  ledger_.apply(entry, changes);
  if (changes.kinds != 0) disturbed_at_ = ledger_.sequence();
  log_.push_back(std::move(entry));
}

bool Arbiter::pods_unchanged(const Proposal& proposal, Sequence view) const {
  return !proposal.decisions.empty() && std::ranges::all_of(proposal.decisions, [&](const Decision& decision) {
    const auto* record = ledger_.find_pod(decision.uid);
    return record && record->waiting() && record->changed_at <= view && profiles_.serving(*record->pod);
  });
}

bool Arbiter::still_holds(const Proposal& proposal) {
  Ledger::Trial trial{ledger_};
  for (const auto& decision : proposal.decisions) {
    const Subject subject{*ledger_.find_pod(decision.uid)->pod, ledger_};
    const auto& profile = *profiles_.serving(subject.pod);
    if (!decision.victims.empty() && !preemption_holds(ledger_, profile, subject.pod, decision)) return false;
    if (decision.node.empty()) continue;
    const auto row = ledger_.nodes().find(decision.node);
    if (!row || !profile.admits(subject, *row)) return false;
    if (&decision != &proposal.decisions.back()) trial.place(profile.assumption_for(subject, *row));
  }
  return true;
}

Verdict Arbiter::carry_out(const Proposal& proposal, Instant now) {
  Verdict verdict{proposal.unit, proposal.placed ? Outcome::accepted : Outcome::unschedulable};
  if (proposal.has_questions()) {
    verdict.outcome = Outcome::question;
    for (const auto& decision : proposal.decisions) {
      if (decision.question) verdict.questions.push_back(*decision.question);
    }
    return verdict;
  }
  for (const auto& decision : proposal.decisions) {
    const auto pod = ledger_.find_pod(decision.uid)->pod;
    if (!decision.node.empty()) {
      place(pod, decision.node, now);
      continue;
    }
    make_room(pod, decision);
    report_failure(pod, decision.is_error ? error_reason : "Unschedulable", decision.message);
    verdict.rejecters |= decision.rejecters;
    if (decision.is_error && !proposal.placed) verdict.outcome = Outcome::error;
  }
  return verdict;
}

void Arbiter::place(const Shared<Pod>& pod, const std::string& node, Instant now) {
  const auto& profile = *profiles_.serving(*pod);
  auto assumption = profile.assumption_for({*pod, ledger_}, *ledger_.nodes().find(node));
  Binding binding{pod, node, profile.extenders(*pod, &ExtenderConfig::binds) != 0};
  if (assumption.volumes.empty()) {
    effects_.writes.binds.push_back(std::move(binding));
  } else {
    std::ranges::move(
        volume_waits_.begin(std::move(binding), assumption.volumes, now + profile.config().args.volume_bind_timeout),
        std::back_inserter(effects_.writes.volumes));
  }
  append(std::move(assumption));
}

void Arbiter::make_room(const Shared<Pod>& pod, const Decision& decision) {
  for (auto& nomination : nominations_after(ledger_, *pod, decision)) {
    if (nomination.uid != pod->uid) {
      const auto& displaced = ledger_.find_pod(nomination.uid)->pod;
      const auto told = nominee_conditions_.extract(nomination.uid);
      effects_.writes.statuses.push_back({displaced, told ? told.mapped() : *displaced->unscheduled});
    }
    append(std::move(nomination));
  }
  const auto& reporter = profiles_.serving(*pod)->name();
  for (const auto& uid : decision.victims) {
    const auto victim = ledger_.find_pod(uid)->pod;
    if (victim->terminating && victim->preempted) continue;
    const auto& node = *decision.nomination;
    effects_.writes.evictions.push_back(
        {victim,
         node,
         pod,
         cat(*reporter, ": preempting to accommodate a higher priority pod"),
         {&event::preempted, victim, reporter, cat("Preempted by pod ", pod->uid, " on node ", node), pod}});
    append(Doom{uid});
    // It has no volumes yet, so it would wait on for a bind that is now pointless.
    if (volume_waits_.end(uid)) append(Retraction{uid});
  }
}

void Arbiter::settle(const BindResult& result) {
  const auto& pod = result.binding.pod;
  if (result.outcome == BindOutcome::bound) {
    const auto* profile = profiles_.serving(*pod);
    effects_.events.push_back({&event::scheduled, pod, profile ? profile->name() : pod->scheduler_name,
                               cat("Successfully assigned ", pod->ns, "/", pod->name, " to ", result.binding.node)});
    return;
  }
  const auto* record = ledger_.find_pod(pod->uid);
  if (result.outcome == BindOutcome::unknown || !record || !record->assumed()) return;
  append(Retraction{pod->uid});
  if (result.outcome == BindOutcome::elsewhere) append(Assumption{pod->uid, result.detail});
  if (result.outcome == BindOutcome::refused) {
    report_failure(
        record->pod, error_reason,
        cat(result.binding.by_extender ? "binding by the extender: " : "running Bind plugin \"DefaultBinder\": ",
            result.detail));
  }
}

void Arbiter::settle(const EvictionResult& result) {
  const auto& eviction = result.eviction;
  if (result.outcome == EvictionOutcome::evicted) effects_.events.push_back(eviction.event);
  if (result.outcome != EvictionOutcome::refused) return;
  append(Reprieve{eviction.victim->uid});
  const auto& uid = eviction.preemptor->uid;
  if (ledger_.nomination_of(uid) != eviction.node) return;
  append(Nomination{uid, ""});
  append(Setback{uid});
  failures_.push_back(eviction.preemptor);
  report_failure(ledger_.find_pod(uid)->pod, error_reason,
                 cat("preempting pod ", eviction.victim->full_name(), ": ", result.detail));
}

void Arbiter::settle(VolumeWaits::Ended ended) {
  if (ended.failure.empty()) {
    effects_.writes.binds.push_back(std::move(ended.binding));
    return;
  }
  const auto& pod = ended.binding.pod;
  const auto* record = ledger_.find_pod(pod->uid);
  if (!record || !record->assumed()) return;
  append(Retraction{pod->uid});
  if (!record->waiting()) return;
  failures_.push_back(pod);
  report_failure(record->pod, error_reason,
                 cat("running PreBind plugin \"VolumeBinding\": binding volumes: ", ended.failure));
}

void Arbiter::report_failure(const Shared<Pod>& pod, std::string_view reason, const Shared<std::string>& message) {
  const auto* profile = profiles_.serving(*pod);
  if (!profile) return;
  const auto& write = effects_.writes.statuses.emplace_back(pod, Unscheduled{std::string{reason}, *message},
                                                            std::string{ledger_.nomination_of(pod->uid)});
  if (!write.nominated_node.empty()) nominee_conditions_[pod->uid] = write.condition;
  effects_.events.push_back({&event::failed_scheduling, pod, profile->name(), message});
}

}  // namespace troupe

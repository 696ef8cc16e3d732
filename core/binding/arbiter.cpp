#include "core/binding/arbiter.hpp"

namespace troupe {

std::vector<Verdict> Arbiter::judge(Sequence view, std::span<const Proposal> proposals) {
  const bool stale = disturbed_at_ > view;
  // Once a placement is refused, the scheduler's later answers rest on a pod that is not there.
  bool diverged = false;
  std::vector<Verdict> verdicts;
  verdicts.reserve(proposals.size());
  for (const auto& proposal : proposals) {
    auto& verdict = verdicts.emplace_back(proposal.unit);
    const bool holds =
        pods_unchanged(proposal, view) && (proposal.placed ? !(stale || diverged) || still_fits(proposal) : !diverged);
    if (!holds) {
      verdict.outcome = Outcome::conflict;
      diverged |= proposal.placed;
      continue;
    }
    carry_out(proposal);
    if (proposal.placed) continue;
    verdict.outcome = Outcome::unschedulable;
    for (const auto& decision : proposal.decisions) verdict.rejecters |= decision.rejecters;
  }
  return verdicts;
}

void Arbiter::settle(const BindResult& result) {
  const auto& [pod, node] = result.binding;
  if (result.outcome == BindOutcome::bound) {
    const auto* profile = profiles_.serving(*pod);
    effects_.events.push_back({&event::scheduled, pod, profile ? profile->name() : pod->scheduler_name,
                               cat("Successfully assigned ", pod->ns, "/", pod->name, " to ", node)});
    return;
  }
  const auto* record = ledger_.find_pod(pod->uid);
  if (result.outcome == BindOutcome::unknown || !record || !record->assumed()) return;
  append(Retraction{pod->uid});
  if (result.outcome == BindOutcome::elsewhere) append(Assumption{pod->uid, result.detail});
  if (result.outcome == BindOutcome::refused) {
    report_failure(record->pod, "SchedulerError", cat("running Bind plugin \"DefaultBinder\": ", result.detail));
  }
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

bool Arbiter::still_fits(const Proposal& proposal) {
  Ledger::Trial trial{ledger_};
  for (const auto& decision : proposal.decisions) {
    if (decision.node.empty()) continue;
    const auto& pod = *ledger_.find_pod(decision.uid)->pod;
    const auto row = ledger_.nodes().find(decision.node);
    if (!row || !profiles_.serving(pod)->admits({pod, ledger_}, *row)) return false;
    trial.place(pod.uid, decision.node);
  }
  return true;
}

void Arbiter::carry_out(const Proposal& proposal) {
  for (const auto& decision : proposal.decisions) {
    const auto& pod = ledger_.find_pod(decision.uid)->pod;
    if (decision.node.empty()) {
      report_failure(pod, "Unschedulable", decision.message);
    } else {
      effects_.binds.push_back({pod, decision.node});
      append(Assumption{decision.uid, decision.node});
    }
  }
}

void Arbiter::report_failure(const Shared<Pod>& pod, std::string_view reason, const Shared<std::string>& message) {
  const auto* profile = profiles_.serving(*pod);
  if (!profile) return;
  effects_.statuses.push_back({pod, {std::string{reason}, *message}});
  effects_.events.push_back({&event::failed_scheduling, pod, profile->name(), message});
}

}  // namespace troupe

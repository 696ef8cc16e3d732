#include "core/scheduling/scheduler_state.hpp"

#include "core/planning/preemption.hpp"

namespace troupe {

void Proposer::follow(const LogSpan& span) {
  const auto changes = ledger_.apply(span);
  if (planner_) planner_->follow(span, changes);
}

QueuePlanner& Proposer::planner_for(const Turn& turn) {
  if (planner_ && !turn.is_first) return *planner_;
  Changes all{.kinds = change::queues};
  for (const auto& [key, gang] : ledger_.queues().gangs()) all.gangs.push_back(key);
  planner_.emplace(ledger_, profiles_, engine_).follow({}, all);
  return *planner_;
}

BatchResult Proposer::propose(std::span<const Unit> units, const Turn* turn, bool with_explanations,
                              double first_choice) {
  engine_.choose_first_at(first_choice);
  auto* planner = turn ? &planner_for(*turn) : nullptr;
  Ledger::Trial trial{ledger_};
  BatchResult result;
  result.proposals.reserve(units.size());
  if (turn) planner->begin(*turn, with_explanations, trial, result.proposals);
  for (const auto& [uid, advice] : units) {
    const auto* record = ledger_.find_pod(uid);
    const auto* pod = record && record->waiting() && !record->gang && record->served ? record->pod.get() : nullptr;
    if (!pod || (turn && !planner->take_steps(pod))) {
      result.proposals.push_back({uid});
      continue;
    }
    const Subject subject{*pod, ledger_, advice ? &*advice : nullptr, turn && planner->holds_back(*pod)};
    result.proposals.push_back(propose(subject, trial, with_explanations));
  }
  if (turn && turn->open_ended) planner->take_steps(nullptr);
  if (turn) result.turn = planner->end();
  return result;
}

Proposal Proposer::propose(const Subject& subject, Ledger::Trial& trial, bool with_explanations) {
  const auto& profile = *profiles_.serving(subject.pod);
  Proposal proposal{subject.pod.uid};
  auto& decision =
      proposal.decisions.emplace_back(engine_.decide(profile, subject, Engine::Effort::extenders, preempt));
  if (decision.question) return proposal;
  if (with_explanations || profile.records(subject.pod)) decision.explanation = explain(profile, subject);
  if (const auto node = ledger_.nodes().find(decision.node)) {
    trial.place(profile.assumption_for(subject, *node));
    proposal.placed = true;
    return proposal;
  }
  for (const auto& nomination : nominations_after(ledger_, subject.pod, decision)) trial.nominate(nomination);
  for (const auto& victim : decision.victims) trial.doom(victim);
  return proposal;
}

}  // namespace troupe

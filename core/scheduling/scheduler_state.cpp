#include "core/scheduling/scheduler_state.hpp"

#include "core/planning/preemption.hpp"

namespace troupe {

void SchedulerState::follow(const LogSpan& span) {
  const auto changes = ledger_.apply(span);
  if (planner_) planner_->follow(span, changes);
}

QueuePlanner& SchedulerState::planner_for(const Cycle& cycle) {
  if (planner_ && !cycle.is_first) return *planner_;
  Changes all{.kinds = change::queues};
  for (const auto& [key, gang] : ledger_.queues().gangs()) all.gangs.push_back(key);
  planner_.emplace(ledger_, profiles_, engine_).follow({}, all);
  return *planner_;
}

BatchResult SchedulerState::propose(std::span<const Unit> units, const Cycle* cycle, bool with_explanations,
                                    double first_choice) {
  engine_.choose_first_at(first_choice);
  auto* planner = cycle ? &planner_for(*cycle) : nullptr;
  Ledger::Transaction transaction{ledger_};
  BatchResult result;
  result.proposals.reserve(units.size());
  if (cycle) planner->begin(*cycle, with_explanations, transaction, result.proposals);
  for (const auto& [uid, extender_result] : units) {
    const auto* record = ledger_.find_pod(uid);
    const auto* pod = record && record->waiting() && !record->gang && record->served ? record->pod.get() : nullptr;
    if (!pod || (cycle && !planner->try_requests(pod))) {
      result.proposals.push_back({uid});
      continue;
    }
    const CycleState state{*pod, ledger_, extender_result ? &*extender_result : nullptr,
                           cycle && planner->holds_back(*pod)};
    result.proposals.push_back(propose(state, transaction, with_explanations));
  }
  if (cycle && cycle->open_ended) planner->try_requests(nullptr);
  if (cycle) result.cycle = planner->end();
  return result;
}

Proposal SchedulerState::propose(const CycleState& state, Ledger::Transaction& transaction, bool with_explanations) {
  const auto& profile = *profiles_.serving(state.pod);
  Proposal proposal{state.pod.uid};
  auto& decision = proposal.decisions.emplace_back(engine_.decide(profile, state, Engine::Effort::extenders, preempt));
  if (decision.extender_request) return proposal;
  if (with_explanations || profile.records(state.pod)) decision.explanation = explain(profile, state);
  if (const auto node = ledger_.nodes().find(decision.node)) {
    transaction.place(profile.assignment_for(state, *node));
    proposal.placed = true;
    return proposal;
  }
  for (const auto& nomination : nominations_after(ledger_, state.pod, decision)) transaction.nominate(nomination);
  for (const auto& victim : decision.victims) transaction.mark_evicting(victim);
  return proposal;
}

}  // namespace troupe

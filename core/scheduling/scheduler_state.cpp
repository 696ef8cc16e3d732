#include "core/scheduling/scheduler_state.hpp"

namespace troupe {

Changes SchedulerState::follow(const LogSpan& span) {
  auto changes = ledger_.apply(span);
  if (queues_) queues_->follow(span, changes);
  return changes;
}

QueueScheduler& SchedulerState::queues_for(const Cycle& cycle) {
  if (queues_ && !cycle.is_first) return *queues_;
  Changes all{.kinds = change::queues};
  ledger_.for_each_workload([&](Workload each) {
    if (each.pending_count() > 0) all.workloads.push_back(each.key());
  });
  queues_.emplace(ledger_, profiles_, planner_).follow({}, all);
  return *queues_;
}

BatchResult SchedulerState::propose(std::span<const Unit> units, const Cycle* cycle, bool with_explanations,
                                    double first_choice) {
  planner_.engine().choose_first_at(first_choice);
  auto* queues = cycle ? &queues_for(*cycle) : nullptr;
  Transaction transaction{ledger_};
  BatchResult result;
  result.proposals.reserve(units.size());
  if (queues) queues->begin(*cycle, with_explanations, transaction, result.proposals);
  for (const auto& [uid, extender_result] : units) {
    const auto* record = ledger_.find_pod(uid);
    std::optional<Request> request;
    if (record && record->waiting() && !record->is_queued() && record->served)
      request = Request::of(ledger_, Workload{*record}, {record->pod.get()});
    if (!request || (queues && !queues->try_requests(&*request))) {
      result.proposals.push_back({uid});
      continue;
    }
    if (queues) queues->apply_reservation_outside_queues(*request);
    const auto answers = extender_result ? std::span{&*extender_result, 1} : std::span<const ExtenderResult>{};
    result.proposals.push_back(propose(transaction, *request, {Engine::Effort::extenders, answers, with_explanations}));
    if (queues) queues->note_outcome(*request, result.proposals.back().placed);
  }
  if (queues && cycle->open_ended) queues->try_requests(nullptr);
  if (queues) result.cycle = queues->end();
  return result;
}

Proposal SchedulerState::propose(Transaction& transaction, const Request& request, const AttemptOptions& options) {
  const auto mark = transaction.mark();
  auto plan = planner_.allocate(transaction, request, options);
  const auto& decision = plan.decisions.front();
  if (!plan.fits()) transaction.rollback(mark);
  if (!plan.fits() && !decision.extender_request && decision.reason != WaitReason::error)
    planner_.make_room(transaction, request.for_evictions(), plan, options);
  if (!decision.extender_request) {
    for (const auto& nomination : nominations_after(ledger_, decision)) transaction.nominate(nomination);
    for (const auto& victim : plan.victims) transaction.mark_evicting(victim.uid);
  }
  return {.unit = request.workload.key(),
          .placed = plan.fits(),
          .decisions = std::move(plan.decisions),
          .victims = std::move(plan.victims),
          .passes = request.passes()};
}

}  // namespace troupe

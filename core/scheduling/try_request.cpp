#include "core/planning/room_count.hpp"
#include "core/scheduling/queue_scheduler.hpp"
#include "core/scheduling/wait_reasons.hpp"

namespace troupe {
namespace {

bool is_replica_of(const Pod& a, const Pod& b, PluginSet rejecters) {
  const bool reads_labels = (rejecters & label_readers()) != 0;
  return a.demand == b.demand && a.constraints == b.constraints && a.constraints->claims.empty() &&
         a.scheduler_name == b.scheduler_name && a.never_preempts == b.never_preempts && a.devices->claims.empty() &&
         (!reads_labels || a.labels == b.labels);
}

/// Counted without the reservation if it lacks room even so, since a review of that then cannot help it.
std::optional<NoRoom> room_lacking(const Ledger& ledger, const Profiles& profiles, const Request& request) {
  auto lacking = check_room(ledger, profiles, request.without_reservation(), Occupancy::by_requests);
  return lacking || request.yields < Yields::to_reserved_start
             ? lacking
             : check_room(ledger, profiles, request, Occupancy::by_requests);
}

}  // namespace

/// A pod in no queue may have evicted its members since it was activated. It is woken when the log says so.
bool QueueScheduler::has_members(const Request& request) {
  const auto* gang = request.workload.gang();
  return !request.members.empty() &&
         (!gang || (gang->may_be_tried() && (gang->is_met() || gang->shortfall_of_members().size() == 0)));
}

void QueueScheduler::try_request(Entry& entry, const Request& request) {
  entry.yields = request.yields;
  if (entry.is_resumed && pending_.is_over_total(entry, request.yields)) {
    pending_.suspend(entry);
    return;
  }
  tried_.push_back(entry.key());
  entry.is_resumed ? void(pending_.sync(entry.key())) : pending_.deactivate(entry);
  if (!has_members(request)) return;
  if (cycle_.now >= entry.not_before) {
    attempt(entry, request);
  } else {
    pending_.set_unschedulable(entry);
    pending_.set_timer(entry, entry.not_before);
    if (entry.workload.is_broken()) seek_reservation(entry, request, {});
  }
}

/// The steps of a cycle for one request.
void QueueScheduler::attempt(Entry& entry, const Request& request) {
  const AttemptOptions options{Engine::Effort::extenders, entry.extender_results, explain_};
  auto mark = transaction_->mark();

  // 1. If it fits, propose that.
  auto plan = planner_.allocate(*transaction_, request, options);
  spent_ += plan.decisions.size();
  if (!plan.fits()) transaction_->rollback(mark);
  if (const auto moved = plan.fits() ? std::nullopt : reservation_round(request)) {
    set_reservation(*moved);
    mark = transaction_->mark();
    plan = planner_.allocate(*transaction_, request, options);
  }
  if (plan.fits()) {
    accept(entry, request, std::move(plan));
    return;
  }
  transaction_->rollback(mark);
  const auto last = plan.decisions.back();
  if (last.extender_request) {
    ask(entry, last);
    return;
  }
  if (last.reason == WaitReason::error) {
    entry.extender_results.clear();
    count_error(entry);
    tell_all(entry, {last.reason, *last.message});
    pending_.set_unschedulable(entry);
    pending_.set_timer(entry, entry.not_before);
    return;
  }

  // 2. Otherwise make room.
  entry.scale_up.pool =
      entry.scale_up.queues.empty() ? scale_up_pool(ledger_, profiles_, request) : entry.scale_up.pool;
  auto asked = describe_failure(ledger_, request, plan, pending_.scale_up_budget(), entry.scale_up.pool);
  make_room(request.for_evictions(), plan, options);
  if (plan.decisions.front().extender_request) {
    ask(entry, plan.decisions.front());
    return;
  }

  // 3. Reserve room if it is overdue, and requeue it with its blockers.
  fail(entry, request, std::move(plan), last, std::move(asked));
}

/// The room that is reserved for a gang goes with it if it is released.
void QueueScheduler::make_room(const Request& request, Plan& plan, const AttemptOptions& options) {
  const auto* holder = request.yields == Yields::to_reservation ? holder_->workload.gang() : nullptr;
  auto unreserved_plan = holder && holder->is_releasable ? std::optional{plan} : std::nullopt;
  planner_.make_room(*transaction_, request, plan, options);
  if (!unreserved_plan || !find_blocker<NoVictims>(plan.blockers)) return;
  planner_.make_room(*transaction_, request.without_reservation(), *unreserved_plan, options);
  const auto is_of_holder = [&](const Victim& victim) { return ledger_.find_pod(victim.uid)->gang == holder; };
  if (std::ranges::any_of(unreserved_plan->victims, is_of_holder)) plan = std::move(*unreserved_plan);
}

void QueueScheduler::accept(Entry& entry, const Request& request, Plan plan) {
  std::erase_if(plan.decisions, [](const Decision& each) { return each.node.empty(); });
  for (const auto& decision : plan.decisions) {
    entry.told.erase(decision.uid);
    if (!ledger_.find_pod(decision.uid)->pod->constraints->pod_anti_affinity.required.empty()) ++round_;
  }
  proposals_->push_back({.unit = entry.key(),
                         .placed = true,
                         .decisions = std::move(plan.decisions),
                         .queued = true,
                         .passes = request.passes()});
  note_outcome(request, true);
  entry.extender_results.clear();
  entry.failures = 0;
  if (moved_.empty() || moved_.back() != entry.key()) moved_.push_back(entry.key());
  requeue(entry);
  if (holder_ && holder_->workload == entry.workload) set_reservation({});
}

/// A gang that has its minimum goes on with its next member.
void QueueScheduler::requeue(Entry& entry) {
  if (entry.workload.is_met() && !members_of(entry).empty()) {
    activate(entry);
  } else if (entry.workload.pending_count() > 0) {
    pending_.set_unschedulable(entry);
  }
}

void QueueScheduler::ask(Entry& entry, Decision decision) {
  const auto& pod = *ledger_.find_pod(decision.uid)->pod;
  const auto needed = profiles_.serving(pod)->extenders(pod, &ExtenderConfig::judges_nodes);
  if (std::ranges::any_of(extender_requests_, [&](const auto& open) { return (open.second.second & needed) != 0; })) {
    awaiting_extenders_.push_back(entry.key());
    return;
  }
  extender_requests_[pod.uid] = {entry.key(), needed};
  entry.asking = true;
  decision.nomination.reset();
  proposals_->push_back({.unit = entry.key(), .decisions = {std::move(decision)}, .queued = true});
}

/// `last` is the last decision as `allocate` made it.
void QueueScheduler::fail(Entry& entry, Request request, Plan plan, const Decision& last, Resources asked) {
  const auto& workload = entry.workload;
  entry.extender_results.clear();
  ++entry.failures;
  const bool by_extender = ((plan.rejecters | plan.decisions.front().rejecters) & bit_of(PluginId::extender)) != 0;
  if (by_extender && cycle_.poll_extenders) pending_.back_off(entry, cycle_.now);
  if (std::ranges::any_of(plan.decisions, [](const Decision& each) { return !each.nomination.value_or("").empty(); })) {
    plan.blockers.emplace_back(AwaitsVictims{});
  } else {
    auto& budget = pending_.scale_up_budget();
    const auto* no_domain = find_blocker<NoDomain>(plan.blockers);
    const bool has_parts = request.has_parts() || (no_domain && !no_domain->is_of_whole_gang);
    if (workload.is_met() && !has_parts && !find_blocker<AwaitsVictims>(plan.blockers) && !by_extender && !explain_ &&
        add_replicas_behind(request, plan, last))
      asked = describe_failure(ledger_, request, plan, budget, entry.scale_up.pool);
    budget.add(entry.scale_up, *request.queue(), std::move(asked));
    const bool is_counted = !plan.has_nodes && !workload.is_met() && workload.gang() && !workload.has_nominees();
    if (auto no_room = is_counted ? room_lacking(ledger_, profiles_, request) : std::nullopt;
        no_room && no_room->uids.size() <= Planner::most_blockers)
      plan.blockers.emplace_back(std::move(*no_room));
    add_notes(request, plan);
  }
  std::ranges::move(std::exchange(plan.blockers, {}), std::back_inserter(entry.blockers));
  if (workload.is_met()) entry.passed = ledger_.find_pod(request.members.back()->uid)->pod;
  const auto rejecters = plan.rejecters;
  tell(entry, std::move(plan));

  requeue(entry);
  if (workload.is_met()) return;
  if (workload.has_nominees()) {
    if (holder_ && holder_->workload == workload) set_reservation({});
  } else if (cycle_.now < workload.overdue_at()) {
    pending_.set_timer(entry, workload.overdue_at());
  } else {
    seek_reservation(entry, request, rejecters);
  }
}

/// The gang's next members that would fail as this one did get the same answer, without an attempt. False if
/// there are none.
bool QueueScheduler::add_replicas_behind(Request& request, Plan& plan, const Decision& first) const {
  const auto& pod = *request.members.front();
  const auto& waiting = request.workload.gang()->waiting;
  for (auto next = waiting.upper_bound(&pod); next != waiting.end(); ++next) {
    if (!is_replica_of(pod, **next, first.rejecters) || profiles_.serving(pod)->records(**next) ||
        !ledger_.nomination_of((*next)->uid).empty())
      break;
    request.members.push_back(*next);
  }
  if (request.members.size() == 1) return false;
  plan.decisions.assign(request.members.size(), first);
  for (std::size_t i = 1; i < request.members.size(); ++i) {
    plan.decisions[i].uid = request.members[i]->uid;
    plan.decisions[i].explanation.reset();
  }
  plan.decisions.front().nomination = "";
  return true;
}

/// Says in the messages if only the reservation, or a ban on evictions, is in the way.
void QueueScheduler::add_notes(const Request& request, Plan& plan) {
  std::string note;
  if (const auto* no_room = find_blocker<NoRoom>(plan.blockers);
      request.yields >= Yields::to_reserved_start && (!no_room || no_room->yields >= Yields::to_reserved_start) &&
      planner_.dry_run(*transaction_, request.without_reservation()).fits())
    note = cat(" (", condition_for(ledger_, request.workload, plan.blockers.emplace_back(ReservedRoom{})).message, ")");
  if (const auto ban = ledger_.store().eviction_ban(); !ban.empty() && plan.is_resolvable)
    note += cat(" Nothing is evicted, because ", ban, ".");
  if (note.empty()) return;
  for (auto& decision : plan.decisions) decision.message = *decision.message + note;
}

/// Proposes the decisions that say something new, and carries them out in the transaction.
void QueueScheduler::tell(Entry& entry, Plan plan) {
  Proposal proposal{.unit = entry.key(),
                    .victims = std::move(plan.victims),
                    .queued = true,
                    .detail = plan.decisions.front().message};
  for (auto& decision : plan.decisions) {
    const auto said = absl::Hash<std::pair<std::string_view, WaitReason>>{}({*decision.message, decision.reason});
    // A plan names all its nominations, even those that stay, so that the binder can check it whole.
    const bool renominates =
        decision.nomination && (!decision.nomination->empty() || !ledger_.nomination_of(decision.uid).empty());
    const bool is_new = std::exchange(entry.told[decision.uid], said) != said;
    if (!is_new && !renominates) continue;
    if (renominates) transaction_->nominate({decision.uid, *decision.nomination});
    round_ += renominates ? 1 : 0;
    proposal.decisions.push_back(std::move(decision));
  }
  for (const auto& victim : proposal.victims) {
    const auto& record = *ledger_.find_pod(victim.uid);
    if (auto* other = record.gang ? pending_.find(record.gang->key) : nullptr) {
      moved_.push_back(other->key());
      pending_.deactivate(*other);
    }
    transaction_->mark_evicting(victim.uid);
  }
  if (entry.told.size() > 2 * entry.workload.pending_count())
    absl::erase_if(entry.told, [&](const auto& each) { return !ledger_.find_pod(each.first); });
  if (!proposal.decisions.empty()) proposals_->push_back(std::move(proposal));
}

void QueueScheduler::tell_all(Entry& entry, const Hold& why) {
  const Shared<std::string> message = why.message;
  Plan plan;
  for (const auto* pod : entry.workload.pending())
    plan.decisions.push_back({.uid = pod->uid, .message = message, .reason = why.reason, .nomination = ""});
  tell(entry, std::move(plan));
}

}  // namespace troupe

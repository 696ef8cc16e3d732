#include "core/placement/quota_admission.hpp"
#include "core/planning/room_search.hpp"
#include "core/scheduling/queue_planner.hpp"
#include "core/scheduling/wait_reasons.hpp"

namespace troupe {
namespace {

/// Whether enough members could come to fit if pods were evicted.
bool could_be_resolved(const Gang& gang, const RequestAttempt& attempt) {
  // A member that lacks a fellow to be near looks incurable, and is not.
  const auto hopeful = std::ranges::count_if(attempt.decisions, [](const Decision& each) {
    return !each.node.empty() || each.resolvable || (each.rejecters & bit_of(PluginId::inter_pod_affinity)) != 0;
  });
  return attempt.has_nodes || hopeful >= std::max<std::int64_t>(1, gang.shortfall().size());
}

bool is_replica_of(const Pod& a, const Pod& b, PluginSet rejecters) {
  const bool reads_labels = (rejecters & label_readers()) != 0;
  return a.demand == b.demand && a.constraints == b.constraints && a.constraints->claims.empty() &&
         a.scheduler_name == b.scheduler_name && a.never_preempts == b.never_preempts &&
         (!reads_labels || a.labels == b.labels);
}

bool is_rejected_by(PluginId plugin, const RequestAttempt& attempt) {
  return std::ranges::any_of(attempt.decisions,
                             [&](const Decision& each) { return (each.rejecters & bit_of(plugin)) != 0; });
}

void append_to_messages(std::vector<Decision>& decisions, const std::string& note) {
  if (note.empty()) return;
  for (auto& decision : decisions) decision.message = *decision.message + note;
}

}  // namespace

void QueuePlanner::try_request(Entry& entry) {
  const auto& gang = *entry.gang;
  auto members = members_of(entry);
  const auto request = Request::of(ledger_, gang, members);
  tried_.push_back(gang.key);
  line_.dequeue(entry);
  enforce_against(request);
  if (!may_try(entry, request, members)) return;

  const auto checkpoint = transaction_->size();
  const RequestPlacer::AttemptOptions options{entry.extender_results, explain_};
  auto attempt = placer_.place(*transaction_, gang, members, &options);
  spent_ += attempt.decisions.size();
  if (attempt.succeeded()) {
    accept(entry, std::move(attempt));
    return;
  }
  transaction_->rollback(checkpoint);
  auto& last = attempt.decisions.back();
  if (last.extender_request) {
    ask(entry, std::move(last));
    return;
  }
  entry.extender_results.clear();
  if (last.reason == WaitReason::error) {
    count_error(entry);
    tell_all(entry, last);
    line_.set_alarm(entry, entry.not_before);
  } else {
    fail(entry, request, std::move(members), std::move(attempt));
  }
}

bool QueuePlanner::may_try(Entry& entry, const Request& request, const Members& members) {
  // A pod in no queue may have evicted its members since it was enqueued. It is woken when the log says so.
  if (members.empty() || !entry.gang->may_be_tried() ||
      (!entry.gang->is_met() && entry.gang->shortfall_of_members().size() > 0))
    return false;
  if (cycle_.now >= entry.not_before) return true;
  line_.set_alarm(entry, entry.not_before);
  if (entry.gang->is_broken()) seek_reservation(entry, request, members);
  return false;
}

void QueuePlanner::accept(Entry& entry, RequestAttempt attempt) {
  const auto& gang = *entry.gang;
  auto& decisions = attempt.decisions;
  std::erase_if(decisions, [](const Decision& each) { return each.node.empty(); });
  for (const auto& decision : decisions) entry.told.erase(decision.uid);
  proposals_->push_back({.unit = gang.key, .placed = true, .decisions = std::move(decisions), .queued = true});
  entry.extender_results.clear();
  entry.failures = 0;
  if (moved_.empty() || moved_.back() != gang.key) moved_.push_back(gang.key);
  if (!members_of(entry).empty()) line_.enqueue(entry);
  if (reservation_ && reservation_->key() == gang.key) release_reservation();
}

void QueuePlanner::ask(Entry& entry, Decision decision) {
  const auto& pod = *ledger_.find_pod(decision.uid)->pod;
  const auto needed = profiles_.serving(pod)->extenders(pod, &ExtenderConfig::judges_nodes);
  if (std::ranges::any_of(extender_requests_, [&](const auto& open) { return (open.second.second & needed) != 0; })) {
    awaiting_extenders_.push_back(entry.gang->key);
    return;
  }
  extender_requests_[pod.uid] = {entry.gang->key, needed};
  entry.asking = true;
  proposals_->push_back({.unit = entry.gang->key, .decisions = {std::move(decision)}, .queued = true});
}

void QueuePlanner::fail(Entry& entry, const Request& request, Members members, RequestAttempt attempt) {
  const auto& gang = *entry.gang;
  ++entry.failures;
  const bool by_quota = is_rejected_by(PluginId::elastic_quota, attempt);
  const bool awaits = awaits_victims(members) || (by_quota && awaits_quota_victims(ledger_, *members.front()));
  const bool by_extender = is_rejected_by(PluginId::extender, attempt);
  if (by_extender && cycle_.poll_extenders) line_.back_off(entry, cycle_.now);
  auto decisions = decisions_after(ledger_, request, members, attempt, entry.wait);
  const bool evicts = !awaits && !by_extender && evict(entry, request, members, attempt, decisions);
  entry.wait.any_room |= awaits || evicts;

  if (gang.is_met() && !awaits && !evicts && !by_extender && !explain_) {
    add_replicas_behind(gang, members, decisions.front().rejecters);
    auto why = attempt.decisions.front();
    why.explanation.reset();
    for (const auto* replica : std::span{members}.subspan(1)) attempt.decisions.emplace_back(why).uid = replica->uid;
    GangWait ignored;
    if (members.size() > 1) decisions = decisions_after(ledger_, request, members, attempt, ignored);
    std::ranges::move(ignored.over_capability, std::back_inserter(entry.wait.over_capability));
  }
  auto note = evicts ? "" : note_on_reservation(gang, members);
  if (const auto ban = ledger_.store().eviction_ban(); !ban.empty() && could_be_resolved(gang, attempt))
    note += cat(" Nothing is evicted, because ", ban, ".");
  for (auto& decision : decisions) {
    if (!awaits && !decision.nomination) decision.nomination = "";
  }
  append_to_messages(decisions, note);
  tell(entry, std::move(decisions));

  if (gang.is_met()) {
    entry.passed = ledger_.find_pod(members.back()->uid)->pod;
    if (!members_of(entry).empty()) line_.enqueue(entry);
    return;
  }
  const bool has_reservation = reservation_ && reservation_->key() == gang.key;
  if (gang.nominated > 0) {
    if (has_reservation) release_reservation();
  } else if (cycle_.now < gang.overdue_at()) {
    line_.set_alarm(entry, gang.overdue_at());
  } else if (by_quota && has_reservation) {
    review_reservation(entry, request, members);
  } else {
    seek_reservation(entry, request, members);
  }
}

/// Those that would fail as the first member did.
void QueuePlanner::add_replicas_behind(const Gang& gang, Members& members, PluginSet rejecters) const {
  const auto& first = *members.front();
  for (auto next = gang.waiting.upper_bound(&first); next != gang.waiting.end(); ++next) {
    if (!is_replica_of(first, **next, rejecters) || profiles_.serving(first)->records(**next) ||
        !ledger_.nomination_of((*next)->uid).empty())
      break;
    members.push_back(*next);
  }
}

/// Empty unless the request would fit but for the reservation.
std::string QueuePlanner::note_on_reservation(const Gang& gang, const Members& members) {
  if (!reserved_against_) return {};
  reservation_->enforce(false);
  const bool fits = placer_.rehearse(*transaction_, gang, members).succeeded();
  reservation_->enforce(true);
  const auto& holder = *reservation_->request().gang;
  return fits ? cat(" (room is reserved for ", holder.ns, "/", holder.name, ", which is overdue)") : "";
}

bool QueuePlanner::awaits_victims(const Members& members) const {
  return std::ranges::any_of(members, [&](const Pod* pod) {
    const auto row = ledger_.find_pod(pod->uid)->nominated;
    return row && ledger_.nodes().all().contains(*row) &&
           std::ranges::any_of(ledger_.nodes().pods_on(*row), &Pod::terminating);
  });
}

/// Puts a plan's nominations and victims in the decisions, if there is one.
bool QueuePlanner::evict(Entry& entry, const Request& request, const Members& members, const RequestAttempt& attempt,
                         std::vector<Decision>& decisions) {
  const auto& tree = ledger_.queues().tree();
  const auto rights = profiles_.eviction_rights(members, ledger_.store());
  if (!rights.any() || !could_be_resolved(*request.gang, attempt)) return false;
  if (tree.excess(*request.gang->queue, request.resources, &QueueNode::committed_when_empty).any()) return false;
  entry.wait.request = request;
  const auto plan = plan_eviction(ledger_, *transaction_, placer_, request, members, rights);
  if (!plan) return false;

  absl::flat_hash_map<std::string, std::string> assignments;
  for (const auto& assignment : plan->assignments) assignments[assignment.uid] = assignment.node;
  Decision* leader = nullptr;
  for (auto& decision : decisions) {
    decision.nomination = assignments[decision.uid];
    if (!leader && !decision.nomination->empty()) leader = &decision;
  }
  leader->tried_preemption = true;
  leader->within_quota = plan->within_quota;
  for (const auto& unit : plan->units) {
    for (const auto* victim : unit.pods) leader->victims.push_back(victim->uid);
    if (unit.reclaimed) leader->reclaimed = leader->victims.size();
    if (!unit.gang) continue;
    moved_.push_back(unit.gang->key);
    if (auto* other = line_.find(unit.gang->key)) line_.dequeue(*other);
  }
  return true;
}

void QueuePlanner::seek_reservation(Entry& entry, const Request& request, const Members& members) {
  const auto& key = entry.gang->key;
  if (entry.wait.hopeless || (reservation_ && (reservation_->key() == key || reserved_against_))) return;
  // Shares change with every request, so they alone never move the reservation: gangs would take it from each other for
  // ever.
  const auto urgency = [](const Gang& gang) { return std::pair{gang.is_broken(), gang.priority()}; };
  const auto* holder = reservation_ ? reservation_->request().gang : nullptr;
  if (holder && urgency(*request.gang) <= urgency(*holder) &&
      (holder->queue != request.gang->queue || urgency(*request.gang) != urgency(*holder)))
    return;
  const auto assignments = plan_reservation(ledger_, *transaction_, placer_, request, members);
  entry.wait.hopeless = !assignments;
  if (!assignments) return;
  if (reservation_) release_reservation();
  reservation_.emplace(ledger_, request, *assignments);
}

/// Its quota's runtime may have shrunk since the gang got it.
void QueuePlanner::review_reservation(Entry& entry, const Request& request, const Members& members) {
  entry.wait.hopeless = !plan_reservation(ledger_, *transaction_, placer_, request, members);
  if (entry.wait.hopeless) release_reservation();
}

/// Proposes the decisions that say something new, and carries them out in the transaction.
void QueuePlanner::tell(Entry& entry, std::vector<Decision> decisions) {
  Proposal proposal{.unit = entry.gang->key, .queued = true, .detail = decisions.front().message};
  bool changes_ledger = false;
  for (auto& decision : decisions) {
    const auto said = absl::Hash<std::pair<std::string, WaitReason>>{}({*decision.message, decision.reason});
    // A plan names all its assignments, even those that stay, so that the binder can check it whole.
    const bool renominates =
        decision.nomination && (!decision.nomination->empty() || !ledger_.nomination_of(decision.uid).empty());
    const bool is_news = std::exchange(entry.told[decision.uid], said) != said;
    if (!is_news && !renominates && decision.victims.empty()) continue;
    if (renominates) transaction_->nominate({decision.uid, *decision.nomination});
    changes_ledger |= renominates || !decision.victims.empty();
    proposal.decisions.push_back(std::move(decision));
  }
  for (const auto& decision : proposal.decisions) {
    for (const auto& victim : decision.victims) transaction_->mark_evicting(victim);
  }
  order_is_stale_ |= changes_ledger;
  if (entry.told.size() > 2 * entry.gang->waiting.size())
    absl::erase_if(entry.told, [&](const auto& each) { return !ledger_.find_pod(each.first); });
  if (!proposal.decisions.empty()) proposals_->push_back(std::move(proposal));
}

void QueuePlanner::tell_all(Entry& entry, const Decision& why) {
  std::vector<Decision> decisions;
  decisions.reserve(entry.gang->waiting.size());
  for (const auto* pod : entry.gang->waiting)
    decisions.push_back({.uid = pod->uid, .message = why.message, .reason = why.reason, .nomination = ""});
  tell(entry, std::move(decisions));
}

}  // namespace troupe

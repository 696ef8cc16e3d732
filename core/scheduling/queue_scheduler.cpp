#include "core/scheduling/queue_scheduler.hpp"

namespace troupe {
namespace {

std::size_t crowd_on(const NodeTable& nodes, NodeId row) {
  return nodes.pods_on(row).size() + nodes.nominees_on(row).size();
}

}  // namespace

void QueueScheduler::follow(const LogSpan& span, const Changes& changes) {
  changes_.merge(changes);
  append(changes_.workloads, changes.workloads);
  for (const auto& entry : *span.entries) {
    const auto* forget = std::get_if<Forget>(&entry);
    const auto* failure = std::get_if<WriteFailed>(&entry);
    if (!forget && !failure) continue;
    const auto* record = ledger_.find_pod(forget ? forget->uid : failure->uid);
    if (record && record->is_queued() && record->waiting()) write_failed_.push_back(Workload{*record}.key());
  }
}

void QueueScheduler::begin(const Cycle& cycle, bool explain, Transaction& transaction,
                           std::vector<Proposal>& proposals) {
  cycle_ = cycle;
  explain_ = explain;
  transaction_ = &transaction;
  proposals_ = &proposals;
  spent_ = 0;
  const auto changes = std::exchange(changes_, {});
  ++round_;
  ledger_.queues().tree().update_shares();

  auto keys = changes.workloads;
  for (const auto& key : keys) {
    if (auto* entry = pending_.find(key)) entry->hopeless = false;
  }
  append(keys, std::exchange(moved_, {}));
  // One that the last cycle did not reach has missed these changes, so its blockers no longer count.
  for (const auto& key : std::exchange(resumed_, {})) {
    if (const auto* entry = pending_.find(key); entry && entry->is_resumed) keys.push_back(key);
  }
  for (const auto& key : std::exchange(tried_, {})) {
    auto* entry = cycle.refused ? pending_.find(key) : nullptr;
    if (!entry) continue;
    entry->told.clear();
    keys.push_back(key);
  }
  for (auto extender_result : cycle.extender_results) {
    const auto extender_request = extender_requests_.extract(extender_result.uid);
    auto* entry = extender_request ? pending_.find(extender_request.mapped().first) : nullptr;
    append(keys, std::exchange(awaiting_extenders_, {}));
    if (!entry) continue;
    auto& results = entry->extender_results;
    if (const auto old = std::ranges::find(results, extender_result.uid, &ExtenderResult::uid); old != results.end()) {
      extender_result.add_earlier(std::move(*old));
      results.erase(old);
    }
    results.push_back(std::move(extender_result));
    entry->asking = false;
    keys.push_back(extender_request.mapped().first);
  }

  // Entries of workloads that have changed point to what may be gone, so they come first.
  for (const auto& key : keys) pending_.sync(key);
  for (const auto& key : std::set(write_failed_.begin(), write_failed_.end())) {
    if (auto* entry = pending_.find(key)) count_error(*entry);
  }
  append(keys, std::exchange(write_failed_, {}));
  follow_reservation(changes, keys);
  append(keys, helped_by(changes));
  if (!holder_) append(keys, pending_.first_overdue(std::nullopt));
  if ((changes.kinds & change::queues) != 0) append(keys, pending_.active_keys());
  wake(std::move(keys));
  order_.clear();
  pending_.touch_lines();
}

void QueueScheduler::wake(std::vector<std::string> keys) {
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  for (const auto& key : keys) {
    auto* entry = pending_.sync(key);
    if (!entry || entry->asking) continue;
    if (entry->errors > 0 && entry->errors == cycle_.max_errors) continue;
    if (auto blocker = blocker_before_nodes(ledger_, entry->workload)) {
      tried_.push_back(key);
      if (const auto why = condition_for(ledger_, entry->workload, *blocker); !why.message.empty())
        tell_all(*entry, why);
      entry->blockers = {std::move(*blocker)};
      pending_.set_unschedulable(*entry);
    } else {
      activate(*entry);
    }
  }
}

std::vector<std::string> QueueScheduler::helped_by(const Changes& changes) {
  auto [keys, resumed] = pending_.helped_by(changes, cycle_.now);
  for (auto* entry : resumed) {
    resumed_.push_back(entry->key());
    activate(*entry);
  }
  return std::move(keys);
}

Request QueueScheduler::request_of(const Entry& entry) const {
  auto request = Request::of(ledger_, entry.workload, members_of(entry));
  request.length = length_in_order(ledger_, entry.workload, cycle_.now);
  return request;
}

/// Of those that are behind the holder of the reservation, the shortest goes first.
void QueueScheduler::activate(Entry& entry) {
  entry.length = length_in_order(ledger_, entry.workload, cycle_.now);
  if (holder_ && ledger_.has_run_times()) {
    auto request = request_of(entry);
    apply_reservation(entry, request);
    if (request.is_behind) entry.length = pending_.run_time(entry).length;
  }
  pending_.activate(entry);
}

void QueueScheduler::count_error(Entry& entry) {
  const auto& config = profiles_.config();
  entry.not_before = cycle_.now + std::chrono::ceil<WallTime::duration>(
                                      doubling_delay(config.initial_backoff, config.max_backoff, ++entry.errors));
  entry.told.clear();
}

bool QueueScheduler::try_requests(const Request* rival) {
  while (!pending_.lines().empty() || (review_reservation(nullptr) && !pending_.lines().empty())) {
    if (spent_ >= cycle_.budget) return false;
    update_order();
    Entry* entry = nullptr;
    if (const auto& [name, broken] = *pending_.lines().begin(); name.empty()) {
      entry = broken.begin()->second;
    } else if (const auto* next = next_request(rival)) {
      entry = pending_.find(next->workload.key());
    } else {
      break;
    }
    auto request = request_of(*entry);
    apply_reservation(*entry, request);
    // A review may wake workloads that go before this one.
    if (review_reservation(&request)) continue;
    const auto line = entry->line;
    try_request(*entry, request);
    if (!holder_) wake(pending_.first_overdue(line));
  }
  if (rival && !rival->members.front()->constraints->pod_anti_affinity.required.empty()) ++round_;
  return true;
}

CycleResult QueueScheduler::end() {
  CycleResult result{!pending_.lines().empty(), pending_.next_timer(), released_, pending_.active(), spent_};
  if (holder_ && cycle_.pods_end && ledger_.reserved().holds_until < result.next &&
      (holds_unqueued_ || pending_.has_held()))
    result.next = ledger_.reserved().holds_until;
  if (is_reservation_changed_) result.reserved = ledger_.reserved();
  return result;
}

Members QueueScheduler::members_of(const Entry& entry) {
  const auto* gang = entry.workload.gang();
  if (!gang || !gang->is_met()) return entry.workload.pending();
  return gang->next_members(entry.passed ? entry.passed->get() : nullptr);
}

void QueueScheduler::update_order() {
  auto& tree = ledger_.queues().tree();
  const auto changed = tree.update_shares();
  if (std::exchange(total_, tree.total()) != tree.total()) pending_.rank_again();
  for (const auto& name : pending_.take_changed_lines()) {
    const auto queue = tree.nodes().find(name);
    if (queue == tree.nodes().end()) continue;
    const auto line = pending_.lines().find(name);
    order_.set(queue->second,
               line == pending_.lines().end() ? std::nullopt : std::optional{request_of(*line->second.begin()->second)},
               pending_.least_in(name));
  }
  for (const auto* queue : changed) order_.rank_again(*queue);
}

/// Null if the rival goes first.
const Request* QueueScheduler::next_request(const Request* rival) {
  const auto [next, is_blocked] =
      order_.best(ledger_.queues().tree().root(), [this](const Request& request) { return can_be_taken(request); });
  return !is_blocked && rival && rival->goes_before(*next, total_) && can_be_taken(*next) ? nullptr : next;
}

/// Whether trying the request would place it, evict for it, or give it the reservation.
bool QueueScheduler::can_be_taken(Request request) {
  auto& entry = *pending_.find(request.workload.key());
  if (!is_due(entry, request)) return false;
  apply_reservation(entry, request);
  if (entry.is_resumed && pending_.is_over_total(entry, request.yields)) return false;
  if (still_fits(entry, request)) return true;
  const auto plan = planner_.dry_run(*transaction_, request, Engine::Effort::any);
  if (!plan.fits())
    return reservation_round(request) || planner_.can_make_room(*transaction_, request.for_evictions()) ||
           (cycle_.now >= request.workload.overdue_at() && !request.workload.has_nominees() &&
            would_take_reservation(entry, request) && plan_reservation(request));
  const auto looks_beyond_node = [&](const Pod* pod) {
    const auto& constraints = *pod->constraints;
    return !constraints.pod_anti_affinity.required.empty() || !constraints.pod_affinity.required.empty() ||
           !constraints.spread.empty() || constraints.has_volumes() || ledger_.quotas().home_of(*pod) != nullptr;
  };
  if (std::ranges::any_of(request.members, looks_beyond_node)) return true;
  entry.fit = {round_, request.yields};
  for (const auto& [uid, node] : plan.nodes()) {
    const auto row = *ledger_.nodes().find(node);
    entry.fit->crowds.emplace_back(row, crowd_on(ledger_.nodes(), row));
  }
  return true;
}

bool QueueScheduler::still_fits(const Entry& entry, const Request& request) const {
  const auto is_same = [&](const auto& each) { return crowd_on(ledger_.nodes(), each.first) == each.second; };
  return entry.fit && entry.fit->round == round_ && entry.fit->yields == request.yields &&
         std::ranges::all_of(entry.fit->crowds, is_same) &&
         !ledger_.queues().tree().check(*request.queue(), request.unnominated, QueueTree::Basis::usage,
                                        request.yields) &&
         !ledger_.queues().check_min_resources(request.workload, request.resources);
}

}  // namespace troupe

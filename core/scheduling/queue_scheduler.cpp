#include "core/scheduling/queue_scheduler.hpp"

#include <ranges>

namespace troupe {
namespace {

/// How far down a queue's line to look for a request within its share.
constexpr std::size_t gangs_looked_at = 16;
/// How many of `to_recheck_` are checked after each request. With no more than this, the order is exact.
constexpr std::size_t rechecks_per_request = 8;

void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// Whether the reserved nodes may no longer be the right ones.
bool upsets_reservation(const Ledger& ledger, const Changes& changes) {
  const auto& reserved = ledger.reserved();
  if ((changes.kinds & (change::node_removed | change::queues | change::storage)) != 0 ||
      std::ranges::count(changes.workloads, reserved.workload) > 0)
    return true;
  const auto is_altered = [&](const Nomination& each) {
    const auto row = ledger.nodes().find(each.node);
    return !row || changes.altered.contains(*row);
  };
  const auto is_in_no_queue = [&](const Pod& pod) {
    const auto* record = ledger.find_pod(pod.uid);
    return record && record->row && !record->is_queued();
  };
  return std::ranges::any_of(reserved.nodes, is_altered) ||
         ((changes.kinds & change::pod_placed) != 0 && changes.any_mover(is_in_no_queue));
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
  auto& tree = ledger_.queues().tree();
  tree.update_shares();

  auto keys = changes.workloads;
  for (const auto& key : keys) {
    if (auto* entry = pending_.find(key)) entry->hopeless = false;
  }
  const bool upset = !ledger_.reserved().workload.empty() && (cycle.refused || upsets_reservation(ledger_, changes));
  if (upset) transaction.reserve({});
  if (ledger_.reserved().workload.empty()) holder_.reset();
  released_ = is_reservation_changed_ = upset;
  append(keys, std::exchange(moved_, {}));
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
  append(keys, pending_.helped_by(changes, cycle.now));
  if (upset) append(keys, pending_.unschedulable_keys());
  if ((changes.kinds & change::queues) != 0) append(keys, pending_.active_keys());
  wake(std::move(keys));
  if (std::exchange(total_, tree.total()) != tree.total()) pending_.rank_again();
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
      pending_.activate(*entry);
    }
  }
  order_is_stale_ = true;
}

void QueueScheduler::count_error(Entry& entry) {
  const auto& config = profiles_.config();
  entry.not_before = cycle_.now + std::chrono::ceil<WallTime::duration>(
                                      doubling_delay(config.initial_backoff, config.max_backoff, ++entry.errors));
  entry.told.clear();
}

bool QueueScheduler::try_requests(const Request* rival) {
  while (!pending_.lines().empty()) {
    if (spent_ >= cycle_.budget) return false;
    std::optional<Request> next;
    if (const auto& [name, first] = *pending_.lines().begin(); name.empty()) {
      next = request_of(*first.begin()->second);
      order_is_stale_ = true;
    } else if (order_is_stale_) {
      rebuild_order();
      continue;
    } else if (const auto* best = order_.best(ledger_.queues().tree().root())) {
      next = *best;
    }
    if (!next || (rival && rival->goes_before(*next, total_))) break;
    if (order_is_stale_) ledger_.queues().tree().update_shares();
    try_request(*pending_.find(next->workload.key()));
    if (order_is_stale_) continue;
    renew_branch(*next->queue());
    recheck_heads();
  }
  // The rival will change the size of what is shared.
  order_is_stale_ |= rival != nullptr && !pending_.lines().empty();
  return true;
}

CycleResult QueueScheduler::end() {
  order_.clear();
  to_recheck_.clear();
  CycleResult result{!pending_.lines().empty(), pending_.next_timer(), released_, pending_.active()};
  if (is_reservation_changed_) result.reserved = ledger_.reserved();
  return result;
}

Members QueueScheduler::members_of(const Entry& entry) {
  const auto* gang = entry.workload.gang();
  if (!gang || !gang->is_met()) return entry.workload.pending();
  const auto next = entry.passed ? gang->waiting.upper_bound(entry.passed->get()) : gang->waiting.begin();
  return next == gang->waiting.end() ? Members{} : Members{*next};
}

void QueueScheduler::rebuild_order() {
  auto& tree = ledger_.queues().tree();
  tree.update_shares();
  if (std::exchange(total_, tree.total()) != tree.total()) pending_.rank_again();
  order_is_stale_ = false;
  order_.clear();
  to_recheck_.clear();
  std::vector<const QueueNode*> queues;
  queues.reserve(pending_.lines().size());
  for (const auto& [name, line] : pending_.lines()) queues.push_back(line.begin()->second->workload.queue());
  top_priority_ = std::numeric_limits<std::int32_t>::min();
  for (const auto* queue : queues) top_priority_ = std::max(top_priority_, queue->object->spec.priority);
  for (const auto* queue : queues) update_head(*queue);
}

/// A queue's head is its first request that fits. That is found out by trying it when it comes first, except where a
/// request that does not fit would hide one that ranks better.
void QueueScheduler::update_head(const QueueNode& queue) {
  while (!order_is_stale_) {
    const auto line = pending_.lines().find(queue.name);
    if (line == pending_.lines().end()) {
      order_.set(queue, std::nullopt);
      return;
    }
    auto& first = *line->second.begin()->second;
    auto request = request_of(first);
    if (hides_better_request(line->second, request)) {
      apply_reservation(request);
      const auto rights = profiles_.eviction_rights(request.members, ledger_.store());
      const bool may_evict = !request.members.empty() && !victim_sources(ledger_, request, rights).empty();
      if (!may_evict && !planner_.dry_run(*transaction_, request).fits()) {
        try_request(first);
        continue;
      }
      if (std::ranges::count(to_recheck_, &queue) == 0) to_recheck_.push_back(&queue);
    }
    order_.set(queue, std::move(request));
    return;
  }
}

/// The use of the queue's ancestors has changed too, so the best request of each must be checked again.
void QueueScheduler::renew_branch(const QueueNode& queue) {
  update_head(queue);
  for (const auto* level = queue.parent; level && level->parent; level = level->parent) {
    Workload checked;
    for (const auto* offer = order_.best(*level); offer && offer->workload != checked && !order_is_stale_;
         offer = order_.best(*level)) {
      checked = offer->workload;
      update_head(*checked.queue());
    }
  }
}

bool QueueScheduler::hides_better_request(const WorkloadQueue::Pending::Line& line, const Request& first) const {
  std::vector<const QueueNode*> exceeded;
  for (const auto* level = first.queue(); level->parent; level = level->parent) {
    if (!first.is_within_share(*level)) exceeded.push_back(level);
  }
  // Its parent may pass it up in place of a sibling's request that would rank better there.
  const auto& leaf = *first.queue();
  if (leaf.depth > 1 && (leaf.object->spec.priority < top_priority_ || (!exceeded.empty() && exceeded.back() != &leaf)))
    return true;
  if (exceeded.empty()) return false;
  const auto ranks_better = [&](const Request& later) {
    return std::ranges::any_of(exceeded, [&](const QueueNode* level) { return later.is_within_share(*level); });
  };
  if (first.workload.is_met() && !first.members.empty()) {
    const auto& waiting = first.workload.gang()->waiting;
    const auto* own = first.members.front();
    auto later = waiting.upper_bound(own);
    for (std::size_t looked = 0; looked < gangs_looked_at && later != waiting.end(); ++looked, ++later) {
      if ((*later)->demand != own->demand && ranks_better(Request::of(ledger_, first.workload, {*later}))) return true;
    }
  }
  auto later = std::next(line.begin());
  for (std::size_t looked = 0; looked < gangs_looked_at && later != line.end(); ++looked, ++later) {
    if (ranks_better(request_of(*later->second))) return true;
  }
  return false;
}

void QueueScheduler::recheck_heads() {
  for (auto left = std::min(rechecks_per_request, to_recheck_.size()); left > 0 && !order_is_stale_; --left) {
    const auto* queue = to_recheck_.front();
    to_recheck_.pop_front();
    renew_branch(*queue);
  }
}

void QueueScheduler::set_reservation(const Reserved& reserved) {
  const bool releases = holder_.has_value();
  transaction_->reserve(reserved);
  holder_ = Request::of_reservation(ledger_);
  is_reservation_changed_ = true;
  released_ |= releases;
  if (releases) wake(pending_.unschedulable_keys());
}

}  // namespace troupe

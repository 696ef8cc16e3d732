#include "core/scheduling/queue_planner.hpp"

#include <ranges>

#include "core/planning/victim_units.hpp"
#include "core/scheduling/wait_reasons.hpp"

namespace troupe {
namespace {

/// How far down a queue's line to look for a request within its share.
constexpr std::size_t gangs_looked_at = 16;
/// How many of `to_recheck_` are checked after each request. With no more than this, the order is exact.
constexpr std::size_t rechecks_per_request = 8;

void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

void QueuePlanner::follow(const LogSpan& span, const Changes& changes) {
  changes_.merge(changes);
  append(changes_.gangs, changes.gangs);
  for (const auto& entry : *span.entries) {
    const auto* forget = std::get_if<Forget>(&entry);
    const auto* failure = std::get_if<WriteFailed>(&entry);
    if (!forget && !failure) continue;
    const auto* record = ledger_.find_pod(forget ? forget->uid : failure->uid);
    if (record && record->gang && record->waiting()) write_failed_.push_back(record->gang->key);
  }
}

void QueuePlanner::begin(const Cycle& cycle, bool explain, Ledger::Transaction& transaction,
                         std::vector<Proposal>& proposals) {
  cycle_ = cycle;
  explain_ = explain;
  transaction_ = &transaction;
  proposals_ = &proposals;
  spent_ = 0;
  const auto changes = std::exchange(changes_, {});
  auto& tree = ledger_.queues().tree();
  tree.update_shares();

  auto keys = changes.gangs;
  for (const auto& key : keys) {
    if (auto* entry = line_.find(key)) entry->wait.hopeless = false;
  }
  const bool upset = reservation_ && (cycle.refused || std::ranges::count(keys, reservation_->key()) > 0 ||
                                      reservation_->is_upset_by(changes));
  if (upset) reservation_.reset();
  append(keys, std::exchange(moved_, {}));
  for (const auto& key : std::exchange(tried_, {})) {
    auto* entry = cycle.refused ? line_.find(key) : nullptr;
    if (!entry) continue;
    entry->told.clear();
    keys.push_back(key);
  }
  for (const auto& extender_result : cycle.extender_results) {
    const auto extender_request = extender_requests_.extract(extender_result.uid);
    auto* entry = extender_request ? line_.find(extender_request.mapped().first) : nullptr;
    append(keys, std::exchange(awaiting_extenders_, {}));
    if (!entry) continue;
    std::erase_if(entry->extender_results, [&](const ExtenderResult& old) { return old.uid == extender_result.uid; });
    entry->extender_results.push_back(extender_result);
    entry->asking = false;
    keys.push_back(extender_request.mapped().first);
  }

  // Entries of gangs that have changed point to what may be gone, so they come first.
  for (const auto& key : keys) line_.sync(key);
  for (const auto& key : std::set(write_failed_.begin(), write_failed_.end())) {
    if (auto* entry = line_.find(key)) count_error(*entry);
  }
  append(keys, std::exchange(write_failed_, {}));
  append(keys, line_.helped_by(changes, cycle.now));
  if (upset) append(keys, line_.out_of_line());
  released_ = upset;
  if ((changes.kinds & change::queues) != 0) append(keys, line_.in_line());
  wake(std::move(keys));
  if (std::exchange(total_, tree.total()) != tree.total()) line_.rank_anew();
}

void QueuePlanner::wake(std::vector<std::string> keys) {
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  for (const auto& key : keys) {
    auto* entry = line_.sync(key);
    if (!entry || entry->asking || (entry->errors > 0 && entry->errors == cycle_.max_errors)) continue;
    if (const auto hold = hold_on(ledger_.queues(), *entry->gang)) {
      entry->wait.any_room = !entry->gang->may_be_tried();
      tried_.push_back(key);
      if (!hold->message->empty()) tell_all(*entry, *hold);
    } else {
      line_.enqueue(*entry);
    }
  }
  order_is_stale_ = true;
}

void QueuePlanner::count_error(Entry& entry) {
  const auto& config = profiles_.config();
  entry.not_before = cycle_.now + std::chrono::ceil<WallTime::duration>(
                                      doubling_delay(config.initial_backoff, config.max_backoff, ++entry.errors));
  entry.told.clear();
}

bool QueuePlanner::try_requests(const Pod* rival) {
  while (!line_.lines().empty()) {
    if (spent_ >= cycle_.budget) return false;
    const Gang* next = nullptr;
    if (const auto& [name, first] = *line_.lines().begin(); name.empty()) {
      next = first.begin()->second->gang;
      order_is_stale_ = true;
    } else if (order_is_stale_) {
      rebuild_order();
      continue;
    } else if (const auto* offer = order_.best(ledger_.queues().tree().root())) {
      next = offer->gang;
    }
    if (!next || (rival && outranks(*rival, *next))) break;
    if (order_is_stale_) ledger_.queues().tree().update_shares();
    try_request(line_.of(*next));
    if (order_is_stale_) continue;
    renew_branch(*next->queue);
    recheck_heads();
  }
  // The rival will change the size of what is shared.
  order_is_stale_ |= rival != nullptr && !line_.lines().empty();
  return true;
}

bool QueuePlanner::holds_back(const Pod& rival) {
  const bool applies = reservation_ && reservation_->holds_back(rival);
  if (reservation_) reservation_->enforce(applies);
  return applies;
}

CycleResult QueuePlanner::end() {
  if (reservation_) reservation_->enforce(false);
  order_.clear();
  to_recheck_.clear();
  CycleResult result{!line_.lines().empty(), line_.next_alarm(), released_, line_.active()};
  if (released_ || ledger_.reserved().gang != (reservation_ ? reservation_->key() : ""))
    result.reserved = reservation_ ? reservation_->record() : Reserved{};
  return result;
}

QueuePlanner::Members QueuePlanner::members_of(const Entry& entry) {
  const auto& waiting = entry.gang->waiting;
  if (!entry.gang->is_met()) return {waiting.begin(), waiting.end()};
  const auto next = entry.passed ? waiting.upper_bound(entry.passed->get()) : waiting.begin();
  return next == waiting.end() ? Members{} : Members{*next};
}

void QueuePlanner::rebuild_order() {
  auto& tree = ledger_.queues().tree();
  tree.update_shares();
  if (std::exchange(total_, tree.total()) != tree.total()) line_.rank_anew();
  order_is_stale_ = false;
  order_.clear();
  to_recheck_.clear();
  std::vector<const QueueNode*> queues;
  queues.reserve(line_.lines().size());
  for (const auto& [name, line] : line_.lines()) queues.push_back(line.begin()->second->gang->queue);
  top_priority_ = std::numeric_limits<std::int32_t>::min();
  for (const auto* queue : queues) top_priority_ = std::max(top_priority_, queue->object->spec.priority);
  for (const auto* queue : queues) update_head(*queue);
}

/// A queue's head is its first request that fits. That is found out by trying it when it comes first, except where a
/// request that does not fit would hide one that ranks better.
void QueuePlanner::update_head(const QueueNode& queue) {
  while (!order_is_stale_) {
    const auto line = line_.lines().find(queue.name);
    if (line == line_.lines().end()) {
      order_.set(queue, std::nullopt);
      return;
    }
    auto& first = *line->second.begin()->second;
    auto request = request_of(first);
    if (hides_better_request(line->second, request)) {
      enforce_against(request);
      const auto members = members_of(first);
      const bool may_evict =
          VictimUnits{ledger_, request, profiles_.eviction_rights(members, ledger_.store())}.may_be_any();
      if (!may_evict && !placer_.rehearse(*transaction_, *first.gang, members).succeeded()) {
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
void QueuePlanner::renew_branch(const QueueNode& queue) {
  update_head(queue);
  for (const auto* level = queue.parent; level && level->parent; level = level->parent) {
    const Gang* checked = nullptr;
    for (const auto* offer = order_.best(*level); offer && offer->gang != checked && !order_is_stale_;
         offer = order_.best(*level)) {
      checked = offer->gang;
      update_head(*checked->queue);
    }
  }
}

bool QueuePlanner::hides_better_request(const PendingQueue::Line& line, const Request& first) const {
  std::vector<const QueueNode*> exceeded;
  for (const auto* level = first.gang->queue; level->parent; level = level->parent) {
    if (!first.is_within_share(*level)) exceeded.push_back(level);
  }
  // Its parent may pass it up in place of a sibling's request that would rank better there.
  const auto& leaf = *first.gang->queue;
  if (leaf.depth > 1 && (leaf.object->spec.priority < top_priority_ || (!exceeded.empty() && exceeded.back() != &leaf)))
    return true;
  if (exceeded.empty()) return false;
  const auto ranks_better = [&](const Request& later) {
    return std::ranges::any_of(exceeded, [&](const QueueNode* level) { return later.is_within_share(*level); });
  };
  const auto& gang = *first.gang;
  if (const auto members = gang.is_met() ? members_of(*line.begin()->second) : Members{}; !members.empty()) {
    const auto* own = members.front();
    auto later = gang.waiting.upper_bound(own);
    for (std::size_t looked = 0; looked < gangs_looked_at && later != gang.waiting.end(); ++looked, ++later) {
      if ((*later)->demand != own->demand && ranks_better(Request::of(ledger_, gang, {&*later, 1}))) return true;
    }
  }
  auto later = std::next(line.begin());
  for (std::size_t looked = 0; looked < gangs_looked_at && later != line.end(); ++looked, ++later) {
    if (ranks_better(request_of(*later->second))) return true;
  }
  return false;
}

void QueuePlanner::recheck_heads() {
  for (auto left = std::min(rechecks_per_request, to_recheck_.size()); left > 0 && !order_is_stale_; --left) {
    const auto* queue = to_recheck_.front();
    to_recheck_.pop_front();
    renew_branch(*queue);
  }
}

void QueuePlanner::enforce_against(const Request& request) {
  reserved_against_ = reservation_ && reservation_->holds_back(request, total_);
  if (reservation_) reservation_->enforce(reserved_against_);
}

void QueuePlanner::release_reservation() {
  reservation_.reset();
  reserved_against_ = false;
  released_ = true;
  wake(line_.out_of_line());
}

}  // namespace troupe

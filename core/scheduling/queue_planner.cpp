#include "core/scheduling/queue_planner.hpp"

#include <ranges>

#include "core/planning/victim_units.hpp"
#include "core/scheduling/wait_reasons.hpp"

namespace troupe {
namespace {

/// How far down a queue's line to look for a step within its share.
constexpr std::size_t gangs_looked_at = 16;
/// How many doubtful offers are checked again after each step. With no more than this, the order is exact.
constexpr std::size_t doubts_per_step = 8;

void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

void QueuePlanner::follow(const LogSpan& span, const Changes& changes) {
  changes_.merge(changes);
  append(changes_.gangs, changes.gangs);
  for (const auto& entry : *span.entries) {
    const auto* retraction = std::get_if<Retraction>(&entry);
    const auto* setback = std::get_if<Setback>(&entry);
    if (!retraction && !setback) continue;
    const auto* record = ledger_.find_pod(retraction ? retraction->uid : setback->uid);
    if (record && record->gang && record->waiting()) set_back_.push_back(record->gang->key);
  }
}

void QueuePlanner::begin(const Turn& turn, bool explain, Ledger::Trial& trial, std::vector<Proposal>& proposals) {
  turn_ = turn;
  explain_ = explain;
  trial_ = &trial;
  proposals_ = &proposals;
  spent_ = 0;
  const auto changes = std::exchange(changes_, {});
  auto& tree = ledger_.queues().tree();
  tree.update_shares();

  auto keys = changes.gangs;
  for (const auto& key : keys) {
    if (auto* entry = line_.find(key)) entry->wait.hopeless = false;
  }
  const bool upset = reservation_ && (turn.refused || std::ranges::count(keys, reservation_->key()) > 0 ||
                                      reservation_->is_upset_by(changes));
  if (upset) reservation_.reset();
  append(keys, std::exchange(moved_, {}));
  for (const auto& key : std::exchange(tried_, {})) {
    auto* entry = turn.refused ? line_.find(key) : nullptr;
    if (!entry) continue;
    entry->told.clear();
    keys.push_back(key);
  }
  for (const auto& advice : turn.advice) {
    const auto question = questions_.extract(advice.uid);
    auto* entry = question ? line_.find(question.mapped().first) : nullptr;
    append(keys, std::exchange(awaiting_extenders_, {}));
    if (!entry) continue;
    std::erase_if(entry->advice, [&](const Advice& old) { return old.uid == advice.uid; });
    entry->advice.push_back(advice);
    entry->asking = false;
    keys.push_back(question.mapped().first);
  }

  // Entries of gangs that have changed point to what may be gone, so they come first.
  for (const auto& key : keys) line_.sync(key);
  for (const auto& key : std::set(set_back_.begin(), set_back_.end())) {
    if (auto* entry = line_.find(key)) count_error(*entry);
  }
  append(keys, std::exchange(set_back_, {}));
  append(keys, line_.helped_by(changes, turn.now));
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
    if (!entry || entry->asking || (entry->errors > 0 && entry->errors == turn_.max_errors)) continue;
    if (const auto hold = hold_on(ledger_.queues(), *entry->gang)) {
      entry->wait.any_room = !entry->gang->may_be_tried();
      tried_.push_back(key);
      if (!hold->message->empty()) tell_all(*entry, *hold);
    } else {
      line_.line_up(*entry);
    }
  }
  offers_are_stale_ = true;
}

void QueuePlanner::count_error(Entry& entry) {
  const auto& config = profiles_.config();
  entry.not_before = turn_.now + std::chrono::ceil<WallTime::duration>(
                                     doubling_delay(config.initial_backoff, config.max_backoff, ++entry.errors));
  entry.told.clear();
}

bool QueuePlanner::take_steps(const Pod* rival) {
  while (!line_.lines().empty()) {
    if (spent_ >= turn_.budget) return false;
    const Gang* next = nullptr;
    if (const auto& [name, first] = *line_.lines().begin(); name.empty()) {
      next = first.begin()->second->gang;
      offers_are_stale_ = true;
    } else if (offers_are_stale_) {
      renew_offers();
      continue;
    } else if (const auto* offer = offers_.best(ledger_.queues().tree().root())) {
      next = offer->gang;
    }
    if (!next || (rival && outranks(*rival, *next))) break;
    if (offers_are_stale_) ledger_.queues().tree().update_shares();
    take_step(line_.of(*next));
    if (offers_are_stale_) continue;
    renew_branch(*next->queue);
    renew_doubtful_offers();
  }
  // The rival will change the size of what is shared.
  offers_are_stale_ |= rival != nullptr && !line_.lines().empty();
  return true;
}

bool QueuePlanner::holds_back(const Pod& rival) {
  const bool applies = reservation_ && reservation_->holds_back(rival);
  if (reservation_) reservation_->enforce(applies);
  return applies;
}

TurnResult QueuePlanner::end() {
  if (reservation_) reservation_->enforce(false);
  offers_.clear();
  doubtful_.clear();
  TurnResult result{!line_.lines().empty(), line_.next_alarm(), released_, line_.active()};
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

void QueuePlanner::renew_offers() {
  auto& tree = ledger_.queues().tree();
  tree.update_shares();
  if (std::exchange(total_, tree.total()) != tree.total()) line_.rank_anew();
  offers_are_stale_ = false;
  offers_.clear();
  doubtful_.clear();
  std::vector<const QueueNode*> queues;
  queues.reserve(line_.lines().size());
  for (const auto& [name, line] : line_.lines()) queues.push_back(line.begin()->second->gang->queue);
  top_priority_ = std::numeric_limits<std::int32_t>::min();
  for (const auto* queue : queues) top_priority_ = std::max(top_priority_, queue->object->spec.priority);
  for (const auto* queue : queues) renew_offer(*queue);
}

/// A queue offers its first step that can be taken. That is found out by trying it when it wins, except where a step
/// that cannot be taken would hide one that ranks better.
void QueuePlanner::renew_offer(const QueueNode& queue) {
  while (!offers_are_stale_) {
    const auto line = line_.lines().find(queue.name);
    if (line == line_.lines().end()) {
      offers_.set(queue, std::nullopt);
      return;
    }
    auto& first = *line->second.begin()->second;
    auto step = step_of(first);
    if (hides_better_step(line->second, step)) {
      enforce_against(step);
      const auto members = members_of(first);
      const bool may_evict =
          VictimUnits{ledger_, step, profiles_.eviction_rights(members, ledger_.catalog())}.may_be_any();
      if (!may_evict && !placer_.rehearse(*trial_, *first.gang, members).succeeded()) {
        take_step(first);
        continue;
      }
      if (std::ranges::count(doubtful_, &queue) == 0) doubtful_.push_back(&queue);
    }
    offers_.set(queue, std::move(step));
    return;
  }
}

/// The use of the queue's ancestors has changed too, so what each now passes up may have become doubtful.
void QueuePlanner::renew_branch(const QueueNode& queue) {
  renew_offer(queue);
  for (const auto* level = queue.parent; level && level->parent; level = level->parent) {
    const Gang* checked = nullptr;
    for (const auto* offer = offers_.best(*level); offer && offer->gang != checked && !offers_are_stale_;
         offer = offers_.best(*level)) {
      checked = offer->gang;
      renew_offer(*checked->queue);
    }
  }
}

bool QueuePlanner::hides_better_step(const GangLine::Line& line, const Step& first) const {
  std::vector<const QueueNode*> exceeded;
  for (const auto* level = first.gang->queue; level->parent; level = level->parent) {
    if (!first.is_within_share(*level)) exceeded.push_back(level);
  }
  // Its parent may pass it up in place of a sibling's step that would rank better there.
  const auto& leaf = *first.gang->queue;
  if (leaf.depth > 1 && (leaf.object->spec.priority < top_priority_ || (!exceeded.empty() && exceeded.back() != &leaf)))
    return true;
  if (exceeded.empty()) return false;
  const auto ranks_better = [&](const Step& later) {
    return std::ranges::any_of(exceeded, [&](const QueueNode* level) { return later.is_within_share(*level); });
  };
  const auto& gang = *first.gang;
  if (const auto members = gang.is_met() ? members_of(*line.begin()->second) : Members{}; !members.empty()) {
    const auto* own = members.front();
    auto later = gang.waiting.upper_bound(own);
    for (std::size_t looked = 0; looked < gangs_looked_at && later != gang.waiting.end(); ++looked, ++later) {
      if ((*later)->demand != own->demand && ranks_better(Step::of(ledger_, gang, {&*later, 1}))) return true;
    }
  }
  auto later = std::next(line.begin());
  for (std::size_t looked = 0; looked < gangs_looked_at && later != line.end(); ++looked, ++later) {
    if (ranks_better(step_of(*later->second))) return true;
  }
  return false;
}

void QueuePlanner::renew_doubtful_offers() {
  for (auto left = std::min(doubts_per_step, doubtful_.size()); left > 0 && !offers_are_stale_; --left) {
    const auto* queue = doubtful_.front();
    doubtful_.pop_front();
    renew_branch(*queue);
  }
}

void QueuePlanner::enforce_against(const Step& step) {
  reserved_against_ = reservation_ && reservation_->holds_back(step, total_);
  if (reservation_) reservation_->enforce(reserved_against_);
}

void QueuePlanner::release_reservation() {
  reservation_.reset();
  reserved_against_ = false;
  released_ = true;
  wake(line_.out_of_line());
}

}  // namespace troupe

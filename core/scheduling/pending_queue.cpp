#include "core/scheduling/pending_queue.hpp"

#include "core/planning/victim_units.hpp"

namespace troupe {

PendingQueue::Entry* PendingQueue::sync(const std::string& key) {
  const auto* gang = ledger_.queues().find(key);
  auto* entry = find(key);
  if (entry) dequeue(*entry);
  if (gang && !gang->waiting.empty()) {
    if (!entry) entry = &entries_[key];
    entry->gang = gang;
    entry->passed.reset();
    entry->wait = {.hopeless = entry->wait.hopeless};
    clear_alarm(*entry, key);
    unschedulable_.insert(entry);
    return entry;
  }
  if (!entry) return nullptr;
  clear_alarm(*entry, key);
  unschedulable_.erase(entry);
  // Its count of errors must last through a bind that may yet fail.
  if (gang && gang->assumed > 0 && entry->errors > 0) {
    entry->gang = gang;
  } else {
    entries_.erase(key);
  }
  return nullptr;
}

PendingQueue::Entry* PendingQueue::find(const std::string& key) {
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : &found->second;
}

void PendingQueue::enqueue(Entry& entry) {
  dequeue(entry);
  const auto& gang = *entry.gang;
  entry.line = gang.is_broken() ? "" : gang.queue->name;
  lines_[entry.line].emplace(entry.rank.emplace(rank_of(gang, ledger_.queues().tree().total())), &entry);
  active_ += entry.counted = gang.waiting.size();
  unschedulable_.erase(&entry);
  if (!gang.placed.empty()) sharing_.insert(&entry);
}

void PendingQueue::dequeue(Entry& entry) {
  if (!entry.rank) return;
  const auto line = lines_.find(entry.line);
  line->second.erase(*std::exchange(entry.rank, std::nullopt));
  if (line->second.empty()) lines_.erase(line);
  active_ -= entry.counted;
  sharing_.erase(&entry);
  unschedulable_.insert(&entry);
}

void PendingQueue::set_alarm(Entry& entry, WallTime at) {
  if (at >= entry.alarm) return;
  clear_alarm(entry, entry.gang->key);
  alarms_.emplace(entry.alarm = at, entry.gang->key);
}

void PendingQueue::back_off(Entry& entry, WallTime now) {
  const auto& config = profiles_.config();
  set_alarm(entry, now + std::chrono::ceil<WallTime::duration>(
                             doubling_delay(config.initial_backoff, config.max_backoff, entry.failures)));
}

void PendingQueue::clear_alarm(Entry& entry, const std::string& key) {
  if (entry.alarm != WallTime::max()) alarms_.erase({std::exchange(entry.alarm, WallTime::max()), key});
}

std::vector<std::string> PendingQueue::helped_by(const Changes& changes, WallTime now) {
  std::vector<std::string> keys;
  for (auto alarm = alarms_.begin(); alarm != alarms_.end() && alarm->first <= now; ++alarm)
    keys.push_back(alarm->second);
  if (changes.kinds == 0 && changes.gangs.empty()) return keys;
  const bool has_donors =
      std::ranges::any_of(ledger_.queues().tree().nodes(), [](const auto& each) { return is_donor(each.second); });
  for (auto* entry : unschedulable_) {
    auto& wait = entry->wait;
    const auto& gang = *entry->gang;
    const bool has_new_hope = wait.hopeless && (changes.kinds & ~(change::pod_placed | change::gangs)) != 0;
    if (has_new_hope) wait.hopeless = false;
    if ((changes.kinds & change::queues) != 0 || could_fit_now(*entry, changes)) {
      keys.push_back(gang.key);
    } else if (has_new_hope || (wait.request && (has_lower_gangs(gang) ||
                                                 (has_donors && wait.request->is_within_share(*gang.queue))))) {
      // Almost any change can move the shares, and a search for victims is dear, so it is not made at once.
      back_off(*entry, now);
    }
  }
  return keys;
}

bool PendingQueue::could_fit_now(const Entry& entry, const Changes& changes) const {
  const auto& wait = entry.wait;
  if (changes.kinds == 0) return false;
  const bool more_room =
      (changes.kinds & (change::pod_left | change::pod_leaving | change::of_nodes | change::node_removed)) != 0;
  if (wait.blockers.size() > GangWait::most_blockers || (more_room && wait.any_room)) return true;
  const auto is_within_limits = [&](const Resources& resources) {
    return !ledger_.queues().tree().excess(*entry.gang->queue, resources).any();
  };
  const auto is_uncapped = [&](const Resources& resources) {
    return !ledger_.queues().tree().excess(*entry.gang->queue, resources).capped;
  };
  if (more_room && (std::ranges::any_of(wait.over_limit, is_within_limits) ||
                    std::ranges::any_of(wait.over_capability, is_uncapped)))
    return true;
  return std::ranges::any_of(wait.blockers, [&](const GangWait::Blocker& blocker) {
    const auto& pod = *ledger_.find_pod(blocker.uid)->pod;
    return queueing_hint(*profiles_.serving(pod), {pod, ledger_, nullptr, true}, blocker.rejecters, changes);
  });
}

std::vector<std::string> PendingQueue::out_of_line() const {
  std::vector<std::string> keys;
  keys.reserve(unschedulable_.size());
  for (const auto* entry : unschedulable_) keys.push_back(entry->gang->key);
  return keys;
}

std::vector<std::string> PendingQueue::in_line() const {
  std::vector<std::string> keys;
  for (const auto& [key, entry] : entries_) {
    if (entry.rank) keys.push_back(key);
  }
  return keys;
}

void PendingQueue::rank_anew() {
  for (auto* entry : std::vector(sharing_.begin(), sharing_.end())) enqueue(*entry);
}

}  // namespace troupe

#pragma once

#include <list>
#include <map>
#include <string>
#include <unordered_map>

#include <absl/container/node_hash_map.h>

namespace troupe {

/// What waits for a node, by key. An entry is active, and then in one of several lines in order of rank; or
/// unschedulable, and then in a group that the same changes would wake; or neither. It may also have a timer.
template <class State, class LineKey, class Rank, class Signature, class Time>
class PendingQueue {
 public:
  class Entry;
  using Line = std::map<Rank, Entry*>;
  using Lines = std::map<LineKey, Line>;
  using Groups = absl::node_hash_map<Signature, std::list<Entry*>>;

  class Entry : public State {
   public:
    const std::string& key() const { return *key_; }

   private:
    friend PendingQueue;
    const std::string* key_ = nullptr;
    std::optional<std::pair<typename Lines::iterator, typename Line::iterator>> line_;
    std::optional<std::pair<typename Groups::value_type*, typename std::list<Entry*>::iterator>> group_;
    std::optional<typename std::multimap<Time, Entry*>::iterator> timer_;
  };

  Entry* find(const std::string& key) {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : &found->second;
  }

  Entry& find_or_add(const std::string& key) {
    auto& [own_key, entry] = *entries_.try_emplace(key).first;
    entry.key_ = &own_key;
    return entry;
  }

  void erase(Entry& entry) {
    take_out(entry);
    clear_timer(entry);
    entries_.erase(entries_.find(entry.key()));
  }

  /// No other entry of the line may have that rank.
  void activate(Entry& entry, const LineKey& key, Rank rank) {
    take_out(entry);
    const auto line = lines_.try_emplace(key).first;
    entry.line_ = {line, line->second.emplace_hint(line->second.end(), std::move(rank), &entry)};
  }

  void set_unschedulable(Entry& entry, Signature signature) {
    take_out(entry);
    auto& group = *groups_.try_emplace(std::move(signature)).first;
    entry.group_ = {&group, group.second.insert(group.second.end(), &entry)};
  }

  /// Out of its line or group.
  void take_out(Entry& entry) {
    if (const auto line = std::exchange(entry.line_, std::nullopt)) {
      line->first->second.erase(line->second);
      if (line->first->second.empty()) lines_.erase(line->first);
    } else if (const auto group = std::exchange(entry.group_, std::nullopt)) {
      group->first->second.erase(group->second);
      if (group->first->second.empty()) groups_.erase(groups_.find(group->first->first));
    }
  }

  /// The earliest time asked for counts.
  void set_timer(Entry& entry, Time at) {
    if (entry.timer_ && (*entry.timer_)->first <= at) return;
    clear_timer(entry);
    entry.timer_ = timers_.emplace(at, &entry);
  }

  void clear_timer(Entry& entry) {
    if (const auto timer = std::exchange(entry.timer_, std::nullopt)) timers_.erase(*timer);
  }

  /// An entry whose timer is due, which is cleared. Null if there is none.
  Entry* take_due(Time now) {
    auto* due = timers_.empty() || timers_.begin()->first > now ? nullptr : timers_.begin()->second;
    if (due) clear_timer(*due);
    return due;
  }

  Time next_timer() const { return timers_.empty() ? Time::max() : timers_.begin()->first; }
  /// None is empty.
  const Lines& lines() const { return lines_; }

  /// The unschedulable entries that `wakes` picks, in no fixed order. It is asked about one of each group.
  template <class Predicate>
  std::vector<Entry*> unschedulable(Predicate wakes) const {
    std::vector<Entry*> found;
    for (const auto& [signature, group] : groups_) {
      if (wakes(*group.front())) found.insert(found.end(), group.begin(), group.end());
    }
    return found;
  }

  template <class Predicate>
  bool any_unschedulable(Predicate holds) const {
    return std::ranges::any_of(groups_, [&](const auto& group) { return holds(*group.second.front()); });
  }

 private:
  std::unordered_map<std::string, Entry> entries_;
  Lines lines_;
  Groups groups_;
  std::multimap<Time, Entry*> timers_;
};

}  // namespace troupe

#pragma once

#include <map>
#include <optional>

#include <absl/container/flat_hash_map.h>

#include "runtime/token_bucket.hpp"

namespace troupe {

struct RetryPolicy {
  Duration first = 5ms;
  Duration most = 1000s;
  /// One rate limit for the retries of all keys.
  double per_second = 10;
  std::int64_t burst = 100;
};

/// Like client-go's rate-limiting workqueue: a key is queued at most once, and is not handed out while it is processed.
template <class Key>
class WorkQueue {
 public:
  explicit WorkQueue(RetryPolicy policy = {}) : policy_{policy}, retries_{policy.per_second, policy.burst} {}

  /// A key that is being processed is requeued afterwards. A key in backoff stays in backoff.
  void add(const Key& key, Instant now) {
    const auto [entry, is_new] = items_.try_emplace(key);
    if (is_new) {
      enqueue(key, entry->second, now);
    } else if (!entry->second.place) {
      entry->second.again = now;
    }
  }

  /// Makes the key due by `due` at the latest, even if it is in backoff.
  void wake(const Key& key, Instant due) {
    if (due == never) return;
    const auto [entry, is_new] = items_.try_emplace(key);
    auto& item = entry->second;
    if (!is_new && !item.place) {
      item.again = std::min(item.again, due);
    } else if (is_new || due < item.place->first) {
      if (item.place) line_.erase(*item.place);
      enqueue(key, item, due);
    }
  }

  /// The key that has been due the longest. Follow with `done` or `retry`.
  std::optional<Key> take(Instant now) {
    if (next_due() > now) return std::nullopt;
    auto key = std::move(line_.extract(line_.begin()).mapped());
    items_.at(key).place.reset();
    return key;
  }

  void done(const Key& key, Instant now) {
    const auto entry = items_.find(key);
    if (entry == items_.end() || entry->second.place) return;
    const auto again = entry->second.again;
    items_.erase(entry);
    wake(key, std::max(again, now));
  }

  /// Requeues the key with exponential backoff, and a delay of at least `least`.
  void retry(const Key& key, Instant now, Duration least = {}) {
    const auto entry = items_.find(key);
    if (entry == items_.end() || entry->second.place) return;
    const auto delay = std::max(least, doubling_delay(policy_.first, policy_.most, ++entry->second.failures));
    enqueue(key, entry->second, std::max(now + delay, retries_.next_token(now)));
    retries_.take(now);
  }

  /// Requeues the key for `until`, without counting a failure.
  void postpone(const Key& key, Instant until) {
    if (const auto entry = items_.find(key); entry != items_.end() && !entry->second.place)
      enqueue(key, entry->second, until);
  }

  /// Drops the key, whether it is queued or being processed.
  void erase(const Key& key) {
    const auto entry = items_.find(key);
    if (entry == items_.end()) return;
    if (const auto& place = entry->second.place) line_.erase(*place);
    items_.erase(entry);
  }

  void clear() {
    items_.clear();
    line_.clear();
  }

  unsigned failures(const Key& key) const {
    const auto entry = items_.find(key);
    return entry == items_.end() ? 0 : entry->second.failures;
  }

  Instant next_due() const { return line_.empty() ? never : line_.begin()->first.first; }
  /// Whether at least `count` keys are queued, and all of them are due.
  bool is_backed_up(std::size_t count, Instant now) const {
    return line_.size() >= count && line_.rbegin()->first.first <= now;
  }
  bool empty() const { return items_.empty(); }

 private:
  using Place = std::pair<Instant, std::uint64_t>;

  struct Item {
    /// Absent while the key is being processed.
    std::optional<Place> place;
    /// When the key is due again, if it was added while being processed.
    Instant again = never;
    unsigned failures = 0;
  };

  void enqueue(const Key& key, Item& item, Instant due) {
    item.again = never;
    line_.emplace_hint(line_.end(), item.place.emplace(due, ++tickets_), key);
  }

  RetryPolicy policy_;
  TokenBucket retries_;
  absl::flat_hash_map<Key, Item> items_;
  std::map<Place, Key> line_;
  std::uint64_t tickets_ = 0;
};

}  // namespace troupe

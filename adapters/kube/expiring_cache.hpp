#pragma once

#include <deque>
#include <optional>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "core/model/time.hpp"

namespace troupe {

/// Keeps each value for a fixed time. When it is full, the oldest goes.
template <class Value>
class ExpiringCache {
 public:
  ExpiringCache(std::size_t capacity, Duration lifetime) : capacity_{capacity}, lifetime_{lifetime} {}

  std::optional<Value> find(const std::string& key, Instant now) {
    drop_expired(now);
    const auto found = values_.find(key);
    return found == values_.end() ? std::nullopt : std::optional{found->second};
  }

  /// A value that the key has already stays, and lasts no longer.
  void add(const std::string& key, const Value& value, Instant now) {
    drop_expired(now);
    if (values_.try_emplace(key, value).second) expiries_.emplace_back(now + lifetime_, key);
    if (values_.size() > capacity_) drop_oldest();
  }

 private:
  void drop_expired(Instant now) {
    while (!expiries_.empty() && expiries_.front().first <= now) drop_oldest();
  }

  void drop_oldest() {
    values_.erase(expiries_.front().second);
    expiries_.pop_front();
  }

  std::size_t capacity_;
  Duration lifetime_;
  absl::flat_hash_map<std::string, Value> values_;
  std::deque<std::pair<Instant, std::string>> expiries_;
};

}  // namespace troupe

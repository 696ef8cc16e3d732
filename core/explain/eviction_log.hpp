#pragma once

#include <deque>

#include "core/model/pod.hpp"

namespace troupe {

/// One pod that troupe has evicted.
struct EvictionRecord {
  WallTime at;
  Shared<Pod> victim;
  std::string node;
  /// As in its Eviction.
  Shared<Pod> preemptor;
  std::string_view reason;
  std::string message;
  std::string queue;
  Amounts charged;

  /// The work that is lost, unless the pod keeps checkpoints.
  WallTime::duration ran_for() const { return at - std::min({at, victim->started, victim->bound}); }
};

/// The latest evictions of this process, the oldest first.
struct EvictionLog {
  static constexpr std::size_t most = 5000;

  /// When the record begins.
  std::optional<WallTime> since;
  std::deque<Shared<EvictionRecord>> records;

  void add(EvictionRecord record) {
    records.emplace_back(std::move(record));
    if (records.size() <= most) return;
    since = records.front()->at;
    records.pop_front();
  }
};

}  // namespace troupe

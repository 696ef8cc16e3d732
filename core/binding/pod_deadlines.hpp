#pragma once

#include "core/ledger/ledger.hpp"

namespace troupe {

/// For the binder: the times at which a pod becomes stuck, stops counting in its quota, may be evicted, or may pass its
/// quota's runtime. The ledger has no clock, and is told the date at each of them.
class PodDeadlines {
 public:
  /// The ledger must outlive it.
  explicit PodDeadlines(const Ledger& ledger) : ledger_{ledger} {}

  /// Call after the ledger applies each entry.
  void note(const LogEntry& entry, const Changes& changes);
  void add(WallTime at, const std::string& uid);

  /// Nothing if no deadline has passed.
  std::optional<Date> take_due(WallTime now);
  WallTime next() const { return deadlines_.empty() ? WallTime::max() : deadlines_.begin()->first; }

 private:
  void note(const PodRecord& record);

  const Ledger& ledger_;
  std::set<std::pair<WallTime, std::string>> deadlines_;
  /// A change to a Queue may move a deadline.
  bool has_queue_deadlines_ = false;
  bool is_stale_ = false;
};

}  // namespace troupe

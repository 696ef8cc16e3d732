#pragma once

#include "core/ledger/ledger.hpp"

namespace troupe {

/// For the binder: follows the gangs that run below their minimum.
class BrokenGangs {
 public:
  struct Review {
    std::vector<Releasable> entries;
    /// What is left of gangs and parts whose eviction was cut short, as by a crash.
    std::vector<std::vector<const PodRecord*>> to_finish;
  };

  /// The ledger must outlive it.
  explicit BrokenGangs(const Ledger& ledger) : ledger_{ledger} {}

  /// Call after the ledger applies each entry.
  void note(const Changes& changes) {
    unreviewed_.insert(changes.workloads.begin(), changes.workloads.end());
    // A Queue's waiting time may have changed.
    if ((changes.kinds & change::queues) != 0 && !since_.empty()) unreviewed_.insert(since_.begin()->first);
  }
  Review review(WallTime now);
  /// When to review again if nothing changes.
  WallTime next() const { return next_; }

 private:
  const Ledger& ledger_;
  absl::flat_hash_set<std::string> unreviewed_;
  /// By key, since when each has had members that cannot be placed.
  std::map<std::string, WallTime> since_;
  std::set<std::string> marked_;
  WallTime next_ = WallTime::max();
};

}  // namespace troupe

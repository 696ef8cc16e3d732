#pragma once

#include "core/explain/dry_run_tally.hpp"
#include "core/scheduling/scheduler_state.hpp"

namespace troupe {

/// For a dry run: works out whom troupe would evict, on a replica of the ledger.
class EvictionPreview {
 public:
  explicit EvictionPreview(Shared<SchedulerConfig> config) : scheduler_{std::move(config), {}} {}

  void follow(const LogSpan& span);
  /// Something has changed since the last `take_new`.
  bool is_stale() const { return is_stale_; }
  /// Plans for all pending pods, and returns the evictions that it has not returned before. `ledger` is the one that
  /// it follows.
  std::vector<PlannedEviction> take_new(const Ledger& ledger, WallTime now);

 private:
  SchedulerState scheduler_;
  bool is_stale_ = false;
  /// UIDs.
  absl::flat_hash_set<std::string> told_;
};

}  // namespace troupe

#pragma once

#include "core/ledger/log.hpp"
#include "core/model/time.hpp"
#include "core/placement/extender_calls.hpp"

namespace troupe {

/// Tells a scheduler to try pending gangs and pods in Queues too, interleaved in order with the units of its batch.
struct Cycle {
  WallTime now;
  /// About how many pods to try.
  std::uint64_t budget = 0;
  /// No more units are active after this batch, so gangs may also be tried after its last unit.
  bool open_ended = true;
  /// The binder rejected a proposal of the last cycle as a conflict.
  bool refused = false;
  /// What extenders have answered since the last cycle.
  std::vector<ExtenderResult> extender_results;
  /// A gang is given up after this many errors, or never if 0.
  std::uint32_t max_errors = 0;
  bool poll_extenders = true;
  /// False in `simulate`, where no pod ends however long one waits.
  bool pods_end = true;
  /// The scheduler has just taken over planning for Queues, and must drop any state from earlier cycles.
  bool is_first = false;
};

struct CycleResult {
  /// Some gangs or pods in Queues have not been tried yet.
  bool unfinished = false;
  /// When the next cycle is due if nothing changes.
  WallTime next = WallTime::max();
  /// Reserved resources were released.
  bool released = false;
  /// How many pending pods in Queues and gangs are still to be tried.
  std::uint64_t active = 0;
  /// How many pods it tried.
  std::uint64_t tried = 0;
  /// The new reservation, if it differs from the ledger's.
  std::optional<Reserved> reserved;
};

}  // namespace troupe

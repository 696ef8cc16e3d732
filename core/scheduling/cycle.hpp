#pragma once

#include "core/ledger/log.hpp"
#include "core/model/time.hpp"
#include "core/placement/extender_calls.hpp"

namespace troupe {

/// Tells a scheduler to try the queues' requests, in order among the units of its batch.
struct Cycle {
  WallTime now;
  /// About how many pods to try.
  std::uint64_t budget = 0;
  /// No pod in no queue waits behind the batch, so requests may follow its last unit.
  bool open_ended = true;
  /// The binder refused something of the last cycle.
  bool refused = false;
  /// What extenders have answered since the last cycle.
  std::vector<ExtenderResult> extender_results;
  /// A gang is given up after this many errors, or never if 0.
  std::uint32_t max_errors = 0;
  bool poll_extenders = true;
  /// The scheduler has just been given the queues, and must forget any earlier cycle.
  bool is_first = false;
};

struct CycleResult {
  /// Requests are left to try.
  bool unfinished = false;
  /// When the next cycle is due if nothing changes.
  WallTime next = WallTime::max();
  /// Room that was reserved no longer is.
  bool released = false;
  /// Of the waiting pods in queues, those of gangs that are still to be tried.
  std::uint64_t active = 0;
  /// The reservation, if it is no longer what the ledger says.
  std::optional<Reserved> reserved;
};

}  // namespace troupe

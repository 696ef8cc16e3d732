#pragma once

#include "core/ledger/log.hpp"
#include "core/scheduling/cycle.hpp"
#include "core/scheduling/pool_options.hpp"
#include "core/scheduling/unit.hpp"
#include "messages/scheduling_actors.hpp"

// Dispatcher -> pod scheduler -> binder -> dispatcher. What a pod scheduler sends or receives can cross the wire, so
// it names nodes and pods by name and UID, never by row.

namespace troupe {

/// Dispatcher to scheduler: a snapshot first, then every span of the log. Not safe to repeat.
struct LogUpdate {
  Epoch epoch = 0;
  LogSpan span;
  /// False tells the receiver that it does not plan the Queues, or no longer does.
  bool plans_queues = false;
};

/// Dispatcher to scheduler, after the log entries it depends on. One is in flight at a time. Not safe to repeat.
struct ScheduleBatch {
  Epoch epoch = 0;
  std::uint64_t batch = 0;
  std::vector<Unit> units;
  bool explain = false;
  /// Set only for the scheduler that plans the Queues.
  std::optional<Cycle> cycle;
  /// See SchedulerPool::Offer.
  double first_choice = 0;
};

/// Scheduler to binder: the answer to a ScheduleBatch. A repeat is refused as a conflict.
struct Proposals {
  Epoch epoch = 0;
  std::uint64_t batch = 0;
  /// The log sequence number that the scheduler had applied.
  Sequence view = 0;
  std::vector<Proposal> proposals;
  CycleResult cycle;
  Duration deciding{};
};

/// Binder to dispatcher. The reply lets the binder ask the adapter for more changes. Not safe to repeat.
struct LedgerUpdate {
  Epoch epoch = 0;
  LogSpan span;
  /// The batch that the verdicts answer, or 0. They hold as of the end of the span.
  std::uint64_t batch = 0;
  std::vector<Verdict> verdicts;
  /// The credit for more batches: false while enough binds wait to keep the API server busy.
  bool wants_more = true;
  /// Passed on from the batch.
  CycleResult cycle;
  BatchPace pace;
};

/// Scheduler service to dispatcher. Not safe to repeat.
struct SchedulerJoined {
  Epoch epoch = 0;
  PodSchedulerActor scheduler;
  std::string name;
  /// It is on a worker, and so may be lost at any time.
  bool is_remote = false;
};

/// Inspector to dispatcher: send a snapshot and then every span, or stop if the listener is null. Safe to repeat.
struct FollowLog {
  LogListener listener;
};

TROUPE_WIRE_MESSAGE(LogUpdate)
TROUPE_WIRE_MESSAGE(ScheduleBatch)
TROUPE_WIRE_MESSAGE(Proposals)

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(LedgerUpdate)
TROUPE_LOCAL_MESSAGE(SchedulerJoined)
TROUPE_LOCAL_MESSAGE(FollowLog)

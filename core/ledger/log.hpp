#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/model/object.hpp"

namespace troupe {

/// How many log entries a ledger has applied. Ledgers with the same number have the same state.
using Sequence = std::uint64_t;

/// The pod is assumed on the node: it counts there from now on, before the watch shows it bound.
struct Assignment {
  std::string uid;
  std::string node;
  /// Volumes assumed with the pod. They and its claims must be ready within the timeout.
  std::vector<VolumeChoice> volumes;
  Duration pre_bind_timeout{};
  /// One for each of its ResourceClaims. Those that have no allocation get this one, and keep it if the pod is
  /// forgotten.
  std::vector<ClaimChoice> claims;

  bool needs_pre_bind() const { return !volumes.empty() || !claims.empty(); }
};

/// troupe has begun to write the allocation, or has surely failed to.
struct Promised {
  ClaimChoice choice;
  bool holds = true;
};

/// The pod is no longer assumed, as after kube-scheduler's ForgetPod.
struct Forget {
  std::string uid;
};

/// Nominates a pending pod to the node, or clears its nomination if `node` is empty.
struct Nomination {
  std::string uid;
  std::string node;

  bool operator==(const Nomination&) const = default;
};

/// The pod counts as preempted and terminating, before the watch shows that it is.
struct Evicting {
  std::string uid;
};

/// The pod stays after all. The other fields are set if the server refused to delete it.
struct EvictionFailed {
  std::string uid;
  std::string refusal;
  /// The key of the workload that it was to make room for.
  std::string preemptor;
  /// It is nobody's victim before then.
  WallTime retry_at = WallTime::min();
  unsigned refusals = 0;
};

/// An API write for the pending pod failed, so it backs off.
struct WriteFailed {
  std::string uid;
};

/// The PodGroup is Inqueue, or no longer.
struct Enqueued {
  std::string gang;
  bool admitted = true;
};

/// The PodGroup is Completed, or has begun a new run.
struct Completion {
  std::string gang;
  bool completed = true;
  /// UIDs of the finished pods of earlier runs, which leave the gang.
  std::vector<std::string> former_members;
};

/// How many of the gang's Succeeded members have been deleted, by role. They still count.
struct SucceededGone {
  std::string gang;
  FlatMap<std::int32_t> roles;
};

/// How many members, by role, the gang runs without. They do not exist, and no room is kept for them.
struct Excused {
  std::string gang;
  FlatMap<std::int32_t> roles;
};

/// The gang would not fit the nodes if these were empty, or would again.
struct Unfit {
  std::string gang;
  bool is_unfit = true;
};

/// The gang has run below its minimum for its waiting time, or does so no longer.
struct Releasable {
  std::string gang;
  bool is_releasable = true;
};

/// The ledger has no clock. It is told the time when that changes something for the pods with these UIDs.
struct Date {
  WallTime now;
  std::vector<std::string> pods;
};

/// No pod may pass its quota's runtime before then. A revocation has made room that is for those within theirs.
struct RuntimesHold {
  WallTime until;
};

/// The single reservation: the key of the overdue workload that holds it, or empty, and the nodes held for its pods.
struct Reserved {
  std::string workload;
  std::vector<Nomination> nodes;
  /// When it is expected to start, or `max` if it waits for pods of unknown run time.
  WallTime starts_at = WallTime::max();
  /// The UIDs of the pods that are expected to end by then.
  std::vector<std::string> awaited;
  /// The end of one of them is a guess.
  bool is_guess = false;
  /// Other nodes might serve it as well at that start.
  bool has_choice = false;
  /// When the workload got the reservation.
  WallTime since;
  /// If no pod has ended by then, the start must be worked out again.
  WallTime holds_until = WallTime::max();

  bool operator==(const Reserved&) const = default;
};

/// By name, the decayed use of the queues that are ordered by it: their dominant share, divided by their weight.
struct PastShares {
  FlatMap<double> shares;
};

/// How long the members of one finished workload ran that had one demand.
struct PastRun {
  std::string ns;
  /// Its PodGroup's name, or its UID if it has none.
  std::string workload;
  /// Its minimum, or 0 if its PodGroup has gone.
  std::int32_t size = 1;
  Shared<Demand> demand;
  WallTime ended;
  Duration length{};
};

using LogEntry = std::variant<ObjectChange, Assignment, Forget, Nomination, Evicting, EvictionFailed, WriteFailed,
                              Enqueued, Completion, SucceededGone, Excused, Unfit, Releasable, ClusterAccess, Date,
                              RuntimesHold, Reserved, PastRun, PastShares, Promised>;

/// The entries that take a ledger from `from` to `to`. A snapshot is a span from 0 with fewer entries than `to`.
struct LogSpan {
  Sequence from = 0;
  Sequence to = 0;
  Shared<std::vector<LogEntry>> entries;
};

}  // namespace troupe

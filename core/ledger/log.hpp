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
  /// Volumes assumed with the pod. They must be bound within the timeout.
  std::vector<VolumeChoice> volumes;
  Duration pre_bind_timeout{};
};

/// The pod is no longer assumed, as after kube-scheduler's ForgetPod.
struct Forget {
  std::string uid;
};

/// Nominates a pending pod to the node, or clears its nomination if `node` is empty.
struct Nomination {
  std::string uid;
  std::string node;
};

/// The pod counts as preempted and terminating, before the watch shows that it is.
struct Evicting {
  std::string uid;
};

/// The eviction was refused, so the pod stays.
struct EvictionFailed {
  std::string uid;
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

/// The time that quotas use to decide whether a terminating pod has exceeded its grace period.
struct QuotaDate {
  WallTime now;
};

/// The single reservation: the key of the overdue workload that holds it, or empty, and the nodes held for its pods.
struct Reserved {
  std::string workload;
  std::vector<Nomination> nodes;
};

using LogEntry = std::variant<ObjectChange, Assignment, Forget, Nomination, Evicting, EvictionFailed, WriteFailed,
                              Enqueued, Completion, ClusterAccess, QuotaDate, Reserved>;

/// The entries that take a ledger from `from` to `to`. A snapshot is a span from 0 with fewer entries than `to`.
struct LogSpan {
  Sequence from = 0;
  Sequence to = 0;
  Shared<std::vector<LogEntry>> entries;
};

}  // namespace troupe

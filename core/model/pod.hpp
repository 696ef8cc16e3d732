#pragma once

#include <cstdint>
#include <string>

#include "core/model/constraints.hpp"
#include "core/model/kind.hpp"
#include "core/model/resources.hpp"
#include "core/model/shared.hpp"
#include "core/model/text.hpp"
#include "core/model/time.hpp"

namespace troupe {

/// The resources that a pod uses on its node.
struct Demand {
  /// Only amounts above zero.
  Amounts requests;
  /// With a nominal request for containers that state none. Scores read these; filters do not.
  std::int64_t padded_cpu = 0;
  std::int64_t padded_memory = 0;
  /// The part of `requests` that is RuntimeClass overhead.
  Amounts overhead;

  bool operator==(const Demand&) const = default;
};

/// The condition PodScheduled=False.
struct Unscheduled {
  std::string reason;
  std::string message;

  bool empty() const { return reason.empty() && message.empty(); }
  bool operator==(const Unscheduled&) const = default;
};

/// The object that controls a pod.
struct Owner {
  std::string kind;
  std::string name;

  bool operator==(const Owner&) const = default;
};

/// How one kind of PodGroup behaves. Its adapter fills this in, so that core need not know it by name.
struct Dialect {
  std::string name;
  Kind kind = Kind::pod;
  /// A PodGroup must be admitted to its Queue before its pods are tried, and counts in the Queue's status.
  bool needs_admission = false;
  /// `minResources` must be free in the cluster before the gang starts.
  bool needs_free_resources = false;
  /// Field names in `spec`, for patches. Empty if this API lacks the field.
  std::string min_field;
  std::string role_min_field;
  std::string queue_field;

  bool operator==(const Dialect&) const = default;
};

/// What a pod or a PodGroup says against being evicted.
struct Protection {
  bool preemptable = true;
  /// How long after its start a pod may not be evicted.
  Duration cooldown{};

  bool operator==(const Protection&) const = default;
};

/// Ends the message of DisruptionTarget on each member of a gang that is evicted whole.
inline constexpr std::string_view whole_gang_note = ", with its whole gang";

/// What a pod says of how long it may run.
struct TimeLimits {
  /// `activeDeadlineSeconds`, which the kubelet enforces.
  std::optional<Duration> deadline;
  std::optional<Duration> annotated;
  /// Kueue's label.
  std::optional<Duration> max_exec_time;

  bool operator==(const TimeLimits&) const = default;
};

/// The gang and queue that a pod names. Each name may be empty.
struct Membership {
  std::string group;
  Shared<Dialect> dialect;
  std::string role;
  std::string queue;
  /// In `kube-system`, or of a system priority class.
  bool critical = false;
  Protection protection;
  std::optional<Duration> max_wait;
  TimeLimits limits;
  /// Its controller keeps it running, as a Deployment does.
  bool runs_for_ever = false;
  /// The messages for annotations and labels that do not parse.
  std::vector<std::string> flaws;

  bool names_a_group() const { return !group.empty(); }
  bool operator==(const Membership&) const = default;
};

enum class PodPhase : std::uint8_t { pending, running, succeeded, failed };

/// What scheduling reads of a Pod.
struct Pod {
  std::string uid;
  std::string ns;
  std::string name;
  Shared<Labels> labels;
  Shared<Owner> owner;
  WallTime created;
  Shared<std::string> scheduler_name;
  Shared<Demand> demand;
  Shared<Constraints> constraints;
  std::string node;
  Shared<Unscheduled> unscheduled;
  Shared<std::string> nominated_node;
  /// `status.startTime`. A pod that has not started counts as the youngest.
  WallTime started = WallTime::max();
  /// When it was bound. Read only while it has not started.
  WallTime bound = WallTime::max();
  /// When the last container of a finished pod ended.
  WallTime ended = WallTime::max();
  /// Its `deletionTimestamp`, by which it should be gone.
  WallTime gone_by = WallTime::max();
  /// Its `deletionTimestamp` plus the grace period of the deletion.
  WallTime lingers_from = WallTime::max();
  std::int32_t priority = 0;
  std::int32_t grace_seconds = 30;
  std::int32_t generation = 0;
  bool never_preempts = false;
  bool gated = false;
  bool terminating = false;
  /// It has the condition DisruptionTarget from a preemption.
  bool preempted = false;
  /// That condition has `whole_gang_note`.
  bool goes_with_gang = false;
  /// Succeeded or Failed.
  bool finished = false;
  /// It passed the reservation on a limit that the kubelet does not enforce.
  bool backfilled = false;
  /// It asks for result annotations.
  bool wants_results = false;
  /// Kept only for PodGroup members, so that other pods starting does not count as a change.
  PodPhase phase = PodPhase::pending;
  Shared<Membership> membership;

  std::string full_name() const { return cat(ns, "/", name); }
  /// The name of the claim behind one of its volumes.
  std::string claim_name(const ClaimUse& use) const { return use.ephemeral ? cat(name, "-", use.name) : use.name; }
  std::string claim_key(const ClaimUse& use) const { return cat(ns, "/", claim_name(use)); }
  /// From then on no plan counts on its going.
  WallTime stuck_from() const { return gone_by == WallTime::max() ? gone_by : gone_by + 30s; }
  bool needs_node() const { return node.empty() && !terminating && !finished; }
  bool operator==(const Pod&) const = default;
};

}  // namespace troupe

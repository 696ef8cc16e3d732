#pragma once

#include <cstdint>
#include <string>

#include "core/model/membership.hpp"
#include "core/model/shared.hpp"
#include "core/model/text.hpp"
#include "core/model/time.hpp"

namespace troupe {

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

/// These end the message of DisruptionTarget on each member of a gang, or of a part, that is evicted whole.
inline constexpr std::string_view whole_gang_note = ", with its whole gang";
inline constexpr std::string_view whole_part_note = ", with its whole part of its gang";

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
  /// Its index in its job, or -1 if no label gives one. In a JobSet it counts from the start of the Job of `job_index`.
  std::int32_t rank = -1;
  std::int32_t job_index = 0;
  bool never_preempts = false;
  bool gated = false;
  /// It has the gate that asks its scheduler to lift it once its queue has room. That is no reason to be `gated`.
  bool has_queue_gate = false;
  /// It exists only in the ledger, and keeps room for a member that is still to be created.
  bool is_placeholder = false;
  bool terminating = false;
  /// It has the condition DisruptionTarget from a preemption.
  bool preempted = false;
  /// That condition has one of the notes above.
  bool goes_with_gang = false;
  /// Succeeded or Failed.
  bool finished = false;
  /// It passed the reservation on a limit that the kubelet does not enforce.
  bool backfilled = false;
  /// It asks for result annotations.
  bool wants_results = false;
  /// `running` is kept only for PodGroup members, so that other pods starting does not count as a change.
  PodPhase phase = PodPhase::pending;
  Shared<Membership> membership;
  Shared<PodDevices> devices;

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

#pragma once

#include <string>

#include "core/events/event.hpp"
#include "core/model/pod.hpp"

namespace troupe {

struct Binding {
  Shared<Pod> pod;
  std::string node;
  /// An extender with a `bindVerb` does the bind.
  bool by_extender = false;
  /// The pod is to be marked as `backfilled`.
  bool backfills = false;
};

enum class BindOutcome : std::uint8_t {
  bound,
  /// The bind may have succeeded, or still may. The adapter retries and the pod stays assumed. `detail` is set once
  /// the error has repeated.
  unknown,
  /// The pod turned out to be bound to the node in `detail`.
  elsewhere,
  /// The pod is deleted or terminating.
  gone,
  /// The bind definitely failed, for the reason in `detail`.
  refused,
};

struct BindResult {
  Binding binding;
  BindOutcome outcome = BindOutcome::bound;
  std::string detail;
};

/// What a waiting pod's status should say.
struct StatusWrite {
  Shared<Pod> pod;
  Unscheduled condition;
  std::string nominated_node;

  /// Its queue has room for it, so autoscalers are to see it.
  bool lifts_queue_gate() const {
    return condition.reason == name_of(WaitReason::unschedulable) || !nominated_node.empty();
  }
  bool is_shown_by(const Pod& shown) const {
    return *shown.unscheduled == condition && *shown.nominated_node == nominated_node;
  }
};

/// A victim gets the condition DisruptionTarget, and is then deleted with its own grace period.
struct Eviction {
  Shared<Pod> victim;
  std::string node;
  /// Empty if the pod is evicted for its quota, or after the rest of its gang.
  Shared<Pod> preemptor;
  /// The message of the DisruptionTarget condition.
  std::string message;
  /// Recorded once the victim is deleted.
  Event event;
  /// The quota that is over its runtime, or empty.
  std::string quota;
  /// Use the Eviction API instead of a delete, so that a PodDisruptionBudget can refuse.
  bool asks = false;
  /// For the record: an EvictionCause's name, `quota` or `gang`, and what the victim counted as.
  std::string_view reason;
  std::string queue;
  Amounts charged;

  std::string cause() const {
    if (!quota.empty()) return "ElasticQuota " + quota;
    return preemptor->uid.empty() ? "the eviction of its gang" : preemptor->full_name();
  }
};

/// Evictions that help only together. None is begun unless the server would allow them all.
using EvictionPlan = std::vector<Eviction>;

enum class EvictionOutcome : std::uint8_t {
  evicted,
  gone,
  refused,
  /// Another of its plan was refused.
  cancelled,
};

struct EvictionResult {
  Eviction eviction;
  EvictionOutcome outcome = EvictionOutcome::evicted;
  /// Why it was refused.
  std::string detail;
};

/// Sets the PV's claimRef or, without a PV, the claim's selected node so that one is provisioned.
struct VolumeWrite {
  Shared<Pod> pod;
  std::string node;
  Shared<Claim> claim;
  /// The PV as the binder saw it. Not written if it has changed since.
  std::optional<Shared<Volume>> volume;

  Object target() const { return volume ? Object{*volume} : Object{claim}; }

  /// Whether this copy of the PV or claim already has the write.
  bool is_shown_by(const Object& state) const {
    return volume ? as<Volume>(state)->claim == ClaimReference{claim->ns, claim->name, claim->uid}
                  : as<Claim>(state)->selected_node == node;
  }
};

/// A VolumeWrite that failed for good. Successful ones show up on the watch.
struct VolumeFailure {
  Shared<Pod> pod;
  std::string detail;
};

/// A change to a ResourceClaim for one pod. The writes to one claim are made in order, and each gets one ClaimResult.
struct ClaimWrite {
  enum class Verb : std::uint8_t {
    /// Gives the claim the finalizer and `allocation` unless it has those devices, and reserves it for the pod. A claim
    /// with no UID is first created, and afterwards named in the pod's status.
    allocate,
    /// Reserves it for the pod, if it still has the devices of `allocation`.
    reserve,
    /// Takes the pod out of `reservedFor`. If nobody is left there, it clears the allocation, or deletes a claim that
    /// `is_extended`.
    release,
  };

  Verb verb = Verb::allocate;
  Shared<Pod> pod;
  /// As the binder saw it. Another claim of its name is not written.
  Shared<ResourceClaim> claim;
  Shared<Allocation> allocation;
};

/// It comes only once no request of the write can still be applied, and the binder has been sent what they did.
struct ClaimResult {
  ClaimWrite write;
  /// Empty if it succeeded.
  std::string failure;
};

/// What the binder asks the cluster to write.
struct PodWrites {
  std::vector<Binding> binds;
  std::vector<EvictionPlan> evictions;
  std::vector<VolumeWrite> volumes;
  std::vector<StatusWrite> statuses;
  std::vector<ClaimWrite> claims;

  bool empty() const {
    return binds.empty() && evictions.empty() && volumes.empty() && statuses.empty() && claims.empty();
  }
};

struct WriteResults {
  std::vector<BindResult> binds;
  std::vector<EvictionResult> evictions;
  std::vector<VolumeFailure> volumes;
  std::vector<ClaimResult> claims;

  bool empty() const { return binds.empty() && evictions.empty() && volumes.empty() && claims.empty(); }
};

}  // namespace troupe

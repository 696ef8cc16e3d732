#pragma once

#include <string>

#include "core/events/event.hpp"
#include "core/model/pod.hpp"

namespace troupe {

struct Binding {
  Shared<Pod> pod;
  std::string node;
  /// The extender with the bind verb does it.
  bool by_extender = false;
};

enum class BindOutcome : std::uint8_t {
  bound,
  /// It may have landed, or may yet. The adapter keeps trying, and the room stays taken. `detail` is the error, once
  /// that has repeated.
  unknown,
  /// The pod turned out to be bound to the node in `detail`.
  elsewhere,
  /// The pod is gone or going.
  gone,
  /// It surely did not land, for the reason in `detail`.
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

  bool is_shown_by(const Pod& shown) const {
    return *shown.unscheduled == condition && *shown.nominated_node == nominated_node;
  }
};

/// A victim gets the condition DisruptionTarget, and is then deleted with its own grace period.
struct Eviction {
  Shared<Pod> victim;
  std::string node;
  /// Blank if a quota takes back what it lent.
  Shared<Pod> preemptor;
  /// The condition's.
  std::string message;
  /// Recorded once the victim is deleted.
  Event event;
  /// The quota that must give it back, or empty.
  std::string quota;
  /// It goes through the Eviction API instead, which a disruption budget may refuse.
  bool asks = false;
  /// The rest of its gang, which goes once it has.
  std::vector<Shared<Pod>> members;

  std::string cause() const { return quota.empty() ? preemptor->full_name() : "ElasticQuota " + quota; }
};

enum class EvictionOutcome : std::uint8_t { evicted, gone, refused };

struct EvictionResult {
  Eviction eviction;
  EvictionOutcome outcome = EvictionOutcome::evicted;
  /// Why it was refused.
  std::string detail;
};

/// Reserves the volume for the claim or, without one, asks for a new volume that the node can reach.
struct VolumeWrite {
  Shared<Pod> pod;
  std::string node;
  Shared<Claim> claim;
  /// As the binder saw it. It is not written to if it has changed since.
  std::optional<Shared<Volume>> volume;

  Object target() const { return volume ? Object{*volume} : Object{claim}; }

  /// Whether a state of the target already says what this would write.
  bool is_shown_by(const Object& state) const {
    return volume ? as<Volume>(state)->claim == ClaimReference{claim->ns, claim->name, claim->uid}
                  : as<Claim>(state)->selected_node == node;
  }
};

/// A VolumeWrite that was given up. Those that land are seen on the watch.
struct VolumeFailure {
  Shared<Pod> pod;
  std::string detail;
};

/// What the binder asks the cluster to write.
struct PodWrites {
  std::vector<Binding> binds;
  std::vector<Eviction> evictions;
  std::vector<VolumeWrite> volumes;
  std::vector<StatusWrite> statuses;

  bool empty() const { return binds.empty() && evictions.empty() && volumes.empty() && statuses.empty(); }
};

struct WriteResults {
  std::vector<BindResult> binds;
  std::vector<EvictionResult> evictions;
  std::vector<VolumeFailure> volumes;

  bool empty() const { return binds.empty() && evictions.empty() && volumes.empty(); }
};

}  // namespace troupe

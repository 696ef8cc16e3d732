#pragma once

#include "core/model/constraints.hpp"
#include "core/model/demand.hpp"
#include "core/model/kind.hpp"
#include "core/model/shared.hpp"
#include "core/model/time.hpp"
#include "core/model/topology_request.hpp"

namespace troupe {

/// How one way to say "gang" behaves. Its adapter fills this in, so that core need not know it by name.
struct Dialect {
  std::string name;
  /// Of its PodGroups, or `pod` if it has none.
  Kind kind = Kind::pod;
  /// Of the object that can give the minimum in place of a PodGroup, or `pod`.
  Kind owner_kind = Kind::pod;
  /// A PodGroup must be admitted to its Queue before its pods are tried, and counts in the Queue's status.
  bool needs_admission = false;
  /// `minResources` must be free in the cluster before the gang starts.
  bool needs_free_resources = false;
  /// Its pods have a say in what the gang is, such as its queue, so only those that troupe serves join it.
  bool reads_members = true;
  /// New pods under a gang that has completed are a new run. Otherwise its Succeeded members count for good.
  bool has_runs = true;
  /// Field names in `spec`, for patches, with dots between. Empty if this API lacks the field.
  std::string min_field;
  std::string role_min_field;
  std::string queue_field;

  bool has_pod_groups() const { return kind != Kind::pod; }
  /// The kinds that say what its gangs are.
  KindSet kinds() const { return (versions_of(kind) | bit_of(owner_kind)) & ~bit_of(Kind::pod); }
  bool operator==(const Dialect&) const = default;
};

/// What a pod or a PodGroup says against being evicted.
struct Protection {
  bool preemptable = true;
  /// How long after its start a pod may not be evicted.
  Duration cooldown{};

  bool operator==(const Protection&) const = default;
};

/// What a pod says of how long it may run.
struct TimeLimits {
  /// `activeDeadlineSeconds`, which the kubelet enforces.
  std::optional<Duration> deadline;
  std::optional<Duration> annotated;
  /// Kueue's label.
  std::optional<Duration> max_exec_time;

  bool operator==(const TimeLimits&) const = default;
};

/// Members that a gang needs and that may not exist yet, as a Spark driver's executors.
struct RoleTemplate {
  std::string role;
  std::int32_t min = 1;
  Shared<Labels> labels;
  Shared<Demand> demand;
  Shared<Constraints> constraints;

  bool operator==(const RoleTemplate&) const = default;
};

/// What a pod itself says of its gang.
struct DeclaredGang {
  /// 0 if it gives none.
  std::int32_t min = 0;
  /// The object of the dialect's `owner_kind` that has the minimum, and its entry there.
  std::string owner;
  std::string owner_entry;
  std::vector<RoleTemplate> roles;
  /// For how long after the first bind room is kept for members that do not exist.
  Duration placeholder_timeout{};
  /// The groups that start together, each as namespace/name.
  std::vector<std::string> bundle;
  /// The key that gives the minimum, for messages.
  std::string min_key;

  bool operator==(const DeclaredGang&) const = default;
};

/// The gang and queue that a pod names. Each name may be empty.
struct Membership {
  std::string group;
  /// With no `group`, it is set if that dialect's controller is yet to give the pod one.
  Shared<Dialect> dialect;
  Shared<DeclaredGang> declared;
  std::string role;
  std::string part;
  std::string queue;
  /// The name is another system's, and stands for `default` if no Queue has it.
  bool is_queue_optional = false;
  /// In `kube-system`, or of a system priority class.
  bool critical = false;
  Protection protection;
  std::optional<Duration> max_wait;
  TimeLimits limits;
  /// Its controller keeps it running, as a Deployment does.
  bool runs_for_ever = false;
  /// The messages for annotations and labels that do not parse.
  std::vector<std::string> flaws;
  /// For the members that have its `pod_set` or, with none, its role.
  std::optional<TopologyRequest> topology;
  std::string pod_set;

  bool names_a_group() const { return !group.empty(); }
  bool operator==(const Membership&) const = default;
};

}  // namespace troupe

#pragma once

#include <optional>

#include "core/model/membership.hpp"
#include "core/model/selector.hpp"

namespace troupe {

// Objects that scheduling reads only to know which pods they select or own.

struct Namespace {
  std::string name;
  Labels labels;
  /// The Queue that replaces `default` in this namespace, or empty.
  std::string queue;

  bool operator==(const Namespace&) const = default;
};

/// The label that the API server puts on every namespace.
inline constexpr std::string_view namespace_name_label = "kubernetes.io/metadata.name";

/// The gang of some of a workload object's pods.
struct OwnedGang {
  /// Added to the name of their gang, if they are one of their own.
  std::string suffix;
  std::int32_t min = 1;

  bool operator==(const OwnedGang&) const = default;
};

/// What a workload object says of the gangs that its pods form with no PodGroup.
struct OwnedGangs {
  Shared<Dialect> dialect;
  std::string uid;
  WallTime created;
  /// If above 0, all its pods are one gang with this minimum, though they have no mark.
  std::int32_t min_of_all = 0;
  /// Why that minimum cannot be read, or empty.
  std::string unreadable_mark;
  /// For pods that ask for it, by their `owner_entry`.
  FlatMap<OwnedGang> entries;
  /// Its pods that have succeeded, deleted or not.
  std::int32_t succeeded = 0;

  bool operator==(const OwnedGangs&) const = default;
};

template <Kind>
struct Selecting {
  std::string ns;
  std::string name;
  Selector selector;
  Shared<OwnedGangs> gangs;

  bool operator==(const Selecting&) const = default;
};

using Service = Selecting<Kind::service>;
using ReplicaSet = Selecting<Kind::replica_set>;
using StatefulSet = Selecting<Kind::stateful_set>;
using ReplicationController = Selecting<Kind::replication_controller>;
using BatchJob = Selecting<Kind::job>;
using JobSet = Selecting<Kind::job_set>;
using GroupTemplates = Selecting<Kind::group_templates>;

struct DisruptionBudget {
  std::string ns;
  std::string name;
  /// An empty one picks no pod.
  Selector selector;
  std::int32_t allowed = 0;
  /// `status.disruptedPods`: already subtracted from `allowed`.
  std::vector<std::string> disrupted;

  bool operator==(const DisruptionBudget&) const = default;
};

}  // namespace troupe

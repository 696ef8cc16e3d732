#pragma once

#include <optional>

#include "core/model/kind.hpp"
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

template <Kind>
struct Selecting {
  std::string ns;
  std::string name;
  Selector selector;
  /// It has Volcano's annotation `group-min-member`, which makes its pods a gang.
  bool is_gang = false;

  bool operator==(const Selecting&) const = default;
};

using Service = Selecting<Kind::service>;
using ReplicaSet = Selecting<Kind::replica_set>;
using StatefulSet = Selecting<Kind::stateful_set>;
using ReplicationController = Selecting<Kind::replication_controller>;
using BatchJob = Selecting<Kind::job>;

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

#pragma once

#include <numeric>

#include "core/config/extension_points.hpp"
#include "core/model/shared.hpp"
#include "core/placement/extender_calls.hpp"

namespace troupe {

/// The first filter that rejected a node, with all of that filter's reasons.
struct NodeRefusal {
  PluginId plugin{};
  std::vector<std::string> reasons;

  bool operator==(const NodeRefusal&) const = default;
};

struct NodeVerdict {
  std::string node;
  /// No reasons if the node is feasible.
  Shared<NodeRefusal> refusal;
  /// Weighted, one for each of `Explanation::scorers`.
  std::vector<std::int64_t> scores;
  /// The same scores before normalisation. Only in a recorded attempt.
  std::vector<std::int64_t> raw_scores;

  bool feasible() const { return refusal->reasons.empty(); }
  std::int64_t total() const { return std::reduce(scores.begin(), scores.end()); }
};

/// What result annotations say of an attempt, apart from the nodes.
struct Stages {
  /// For each Point, the profile's plugins.
  std::vector<std::vector<PluginId>> plugins;
  /// The plugins that skipped this pod.
  PluginSet idle = 0;
  /// The plugin that refused the pod as a whole, if it has reasons.
  NodeRefusal pod_refusal;
  std::vector<ExtenderReply> replies;
};

struct Explanation {
  /// The plugins that scored the pod.
  std::vector<PluginId> scorers;
  std::vector<NodeVerdict> nodes;
  /// Only in a recorded attempt.
  std::optional<Stages> stages;
};

}  // namespace troupe

#pragma once

#include <numeric>

#include "core/config/extension_points.hpp"
#include "core/model/shared.hpp"
#include "core/placement/extender_calls.hpp"

namespace troupe {

/// What one node has for one request of a claim.
struct RequestRoom {
  std::string claim;
  std::string request;
  std::int64_t wanted = 0;
  std::int64_t matching = 0;
  std::int64_t free = 0;
  /// A constraint, taint, counter, pool or holder that is in the way, or empty.
  std::string obstacle;

  bool operator==(const RequestRoom&) const = default;
};

/// The first filter that rejected a node, with all of that filter's reasons.
struct NodeRefusal {
  PluginId plugin{};
  std::vector<std::string> reasons;
  /// If it is DynamicResources.
  std::vector<RequestRoom> requests;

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

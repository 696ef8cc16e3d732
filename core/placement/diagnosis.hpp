#pragma once

#include <map>
#include <span>

#include "core/placement/decision.hpp"
#include "core/placement/profile.hpp"

namespace troupe {

/// Every filter's rejections for one pod. Slower than the engine's scan, so made only to tell why.
struct Diagnosis {
  std::vector<Rejection> rejections;
  NodeSet feasible;

  static Diagnosis of(const Profile& profile, const CycleState& state);

  PluginSet rejecters() const;
  /// The first rejection that applies regardless of the node, or null.
  const Rejection* hold() const;

  bool is_held_by_quota() const {
    return !rejections.empty() && rejections.front().plugin == PluginId::elastic_quota && rejections.front().pod_wide;
  }
  /// `nodes` without those that are UnschedulableAndUnresolvable.
  NodeSet without_hopeless(NodeSet nodes) const;
  /// The node's reasons, which all come from one plugin.
  NodeRefusal refusal_of(NodeId node) const;
  /// For a pod that fits nowhere.
  std::string message(std::size_t node_count) const;
};

/// `0/N nodes are available: ...` from the number of nodes that give each reason.
std::string availability_message(std::size_t node_count, const std::map<std::string, std::size_t>& reasons);

/// Every node's verdict and scores.
Explanation explain(const Profile& profile, const CycleState& state);

}  // namespace troupe

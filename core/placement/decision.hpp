#pragma once

#include <array>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "core/config/extension_points.hpp"
#include "core/model/hold.hpp"
#include "core/model/shared.hpp"
#include "core/model/time.hpp"
#include "core/placement/extender_calls.hpp"

namespace troupe {

/// Why a node is out: the first filter that failed it, with all of that filter's reasons.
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
  /// Likewise, before they were normalised. Only in a recorded attempt.
  std::vector<std::int64_t> raw_scores;

  bool feasible() const { return refusal->reasons.empty(); }
  std::int64_t total() const { return std::reduce(scores.begin(), scores.end()); }
};

/// What result annotations say of an attempt, apart from the nodes.
struct Stages {
  /// For each Point, the profile's plugins.
  std::vector<std::vector<PluginId>> plugins;
  /// Those that had nothing to check for this pod.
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

/// The outcome of one attempt to place one pod.
struct Decision {
  /// The pod's UID.
  std::string uid;
  /// Empty if none fits.
  std::string node;
  /// If none fits: kube-scheduler's message, and the plugins behind it.
  Shared<std::string> message;
  PluginSet rejecters = 0;
  WaitReason reason = WaitReason::unschedulable;
  /// On some node, evictions might help.
  bool resolvable = false;
  bool tried_preemption = false;
  /// The pod's new nomination, which is empty to drop it. Absent leaves it as it is.
  std::optional<std::string> nomination;
  /// UIDs of the pods to evict.
  std::vector<std::string> victims;
  /// How many of them, from the first, are reclaimed from other queues.
  std::uint32_t reclaimed = 0;
  /// They are of the pod's own quota.
  bool within_quota = false;
  /// Extenders had a say, so the plugins alone would not come to the same.
  bool used_extenders = false;
  /// Nothing is decided until extenders have answered this.
  std::optional<ExtenderRequest> extender_request;
  std::optional<Shared<Explanation>> explanation;
  Duration filter_time{};
  Duration score_time{};

  /// The pod waits for something other than a node.
  bool is_held() const { return reason != WaitReason::unschedulable && reason != WaitReason::error; }
};

}  // namespace troupe

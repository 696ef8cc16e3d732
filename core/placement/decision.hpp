#pragma once

#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "core/config/plugin_catalog.hpp"
#include "core/model/shared.hpp"
#include "core/model/time.hpp"
#include "core/placement/advice.hpp"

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

  bool feasible() const { return refusal->reasons.empty(); }
  std::int64_t total() const { return std::reduce(scores.begin(), scores.end()); }
};

struct Explanation {
  /// The plugins that scored the pod.
  std::vector<PluginId> scorers;
  std::vector<NodeVerdict> nodes;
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
  /// The message tells of a failure, not of a want of nodes.
  bool is_error = false;
  bool tried_preemption = false;
  /// The pod's new nomination, which is empty to drop it. Absent leaves it as it is.
  std::optional<std::string> nomination;
  /// UIDs of the pods to evict from the nominated node.
  std::vector<std::string> victims;
  /// Extenders had a say, so the plugins alone would not come to the same.
  bool advised = false;
  /// Nothing is decided until extenders have answered this.
  std::optional<Question> question;
  std::optional<Shared<Explanation>> explanation;
  Duration filter_time{};
  Duration score_time{};
};

}  // namespace troupe

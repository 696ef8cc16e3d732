#pragma once

#include "core/model/devices.hpp"
#include "core/model/hold.hpp"
#include "core/model/time.hpp"
#include "core/placement/explanation.hpp"

namespace troupe {

/// The outcome of one attempt to place one pod.
struct Decision {
  /// The pod's UID.
  std::string uid;
  /// Empty if none fits.
  std::string node;
  /// The devices that it gets there.
  std::vector<ClaimChoice> claims;
  /// If none fits: kube-scheduler's message, and the plugins behind it.
  Shared<std::string> message;
  PluginSet rejecters = 0;
  WaitReason reason = WaitReason::unschedulable;
  /// A Hold keeps it from being tried on any node.
  bool is_held = false;
  /// On some node, evictions might help.
  bool resolvable = false;
  bool tried_preemption = false;
  /// The pod's new nomination, which is empty to drop it. Absent leaves it as it is.
  std::optional<std::string> nomination;
  /// Extenders were called, so the plugins alone may not reproduce this decision.
  bool used_extenders = false;
  /// Nothing is decided until extenders have answered this.
  std::optional<ExtenderRequest> extender_request;
  std::optional<Shared<Explanation>> explanation;
  Duration filter_time{};
  Duration score_time{};
};

}  // namespace troupe

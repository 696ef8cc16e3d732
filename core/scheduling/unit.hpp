#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/placement/decision.hpp"
#include "core/planning/victim.hpp"

namespace troupe {

/// A pod outside any Queue or gang. Other pods are not dispatched one by one: see Cycle.
struct Unit {
  std::string uid;
  /// What extenders have said of it.
  std::optional<ExtenderResult> extender_result;
};

/// A scheduler's result for one unit or one request of a gang, accepted or rejected atomically. If `placed` is false,
/// no decision names a node. A unit that was not tried has no decisions.
struct Proposal {
  std::string unit;
  bool placed = false;
  std::vector<Decision> decisions;
  /// For the decisions that have a nomination.
  std::vector<Victim> victims;
  /// The proposal comes from a Cycle, and `unit` is a workload key rather than a pod UID.
  bool queued = false;
  /// For a gang that stays pending, the most informative of its members' messages.
  Shared<std::string> detail;
  /// It may use reserved room, since it is expected to end in time.
  bool passes = false;

  bool has_extender_requests() const {
    return std::ranges::any_of(decisions, [](const Decision& each) { return each.extender_request.has_value(); });
  }
};

enum class Outcome : std::uint8_t {
  accepted,
  /// The scheduler's view was stale. The unit is requeued without backoff.
  conflict,
  unschedulable,
  error,
  /// Extenders must answer the verdict's requests first.
  extender_request,
};

/// The binder's answer to a proposal.
struct Verdict {
  std::string unit;
  Outcome outcome = Outcome::accepted;
  PluginSet rejecters = 0;
  std::vector<ExtenderRequest> extender_requests;
  bool queued = false;
};

}  // namespace troupe

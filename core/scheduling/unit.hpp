#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/placement/decision.hpp"
#include "core/planning/victim.hpp"

namespace troupe {

/// A pod in no queue. Gangs and other queued pods are not handed out one by one: see Cycle.
struct Unit {
  std::string uid;
  /// What extenders have said of it.
  std::optional<ExtenderResult> extender_result;
};

/// A scheduler's answer for one unit or one request of a gang, which holds whole or not at all. If `placed` is false,
/// no decision names a node. A unit that was not tried has no decisions.
struct Proposal {
  std::string unit;
  bool placed = false;
  std::vector<Decision> decisions;
  /// For the decisions that have a nomination.
  std::vector<Victim> victims;
  /// It comes from the cycle, and `unit` is the key of a workload.
  bool queued = false;
  /// For a gang that waits, the most telling of its members' messages.
  Shared<std::string> detail;

  bool has_extender_requests() const {
    return std::ranges::any_of(decisions, [](const Decision& each) { return each.extender_request.has_value(); });
  }
};

enum class Outcome : std::uint8_t {
  accepted,
  /// The scheduler's view was out of date. The unit goes straight back in line.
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

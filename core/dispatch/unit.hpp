#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/placement/decision.hpp"

namespace troupe {

/// Pods that are placed together or not at all. A lone pod is a gang of one, keyed by its UID.
struct Unit {
  std::string key;
  /// UIDs, in the order in which to try them.
  std::vector<std::string> members;
  /// Nothing is placed unless this many members fit.
  std::uint32_t minimum = 1;
  /// What extenders have said of members.
  std::vector<Advice> advice;

  static Unit lone(const std::string& uid) { return {uid, {uid}}; }
};

/// A scheduler's answer for one unit. If `placed` is false, no decision names a node.
struct Proposal {
  std::string unit;
  bool placed = false;
  std::vector<Decision> decisions;

  bool has_questions() const {
    return std::ranges::any_of(decisions, [](const Decision& each) { return each.question.has_value(); });
  }
};

enum class Outcome : std::uint8_t {
  accepted,
  /// The scheduler's view was out of date. The unit goes straight back in line.
  conflict,
  unschedulable,
  error,
  /// Extenders must answer the verdict's questions first.
  question,
};

/// The binder's answer to a proposal.
struct Verdict {
  std::string unit;
  Outcome outcome = Outcome::accepted;
  PluginSet rejecters = 0;
  std::vector<Question> questions;
};

}  // namespace troupe

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace troupe {

// What a scheduler asks of HTTP extenders, and their answers. Pods are named by UID.

/// A node on which a pod would fit without the victims.
struct Candidate {
  std::string node;
  /// The most important first.
  std::vector<std::string> victims;
  /// How many of them break a disruption budget.
  std::int64_t over_budget = 0;

  bool operator==(const Candidate&) const = default;
};

/// Asks about the `nodes` that passed the filters or, if there are none, about preemption `candidates`.
struct ExtenderRequest {
  std::string uid;
  std::vector<std::string> nodes;
  std::vector<Candidate> candidates;
};

struct ExtenderNodeResult {
  std::string node;
  bool kept = true;
  /// Weighted, and summed over the extenders.
  std::int64_t score = 0;
  /// Why the extender filtered the node out.
  std::string reason;
  bool resolvable = false;
};

struct ExtenderCandidateResult {
  Candidate offered;
  Candidate approved;
};

struct ExtenderReply {
  /// `filter`, `prioritize`, `preempt` or `bind`.
  std::string stage;
  std::string url;
  std::string body;
};

struct ExtenderResult {
  std::string uid;
  /// If not empty, the attempt has failed.
  std::string error;
  /// One for each node asked about.
  std::vector<ExtenderNodeResult> nodes;
  /// The candidates that are left. Absent if none was asked about.
  std::optional<std::vector<ExtenderCandidateResult>> candidates;
  /// Only for a pod whose attempts are recorded.
  std::vector<ExtenderReply> replies;

  /// Merges the attempt's earlier filter result into this preemption result.
  void add_earlier(ExtenderResult earlier) {
    if (nodes.empty()) nodes = std::move(earlier.nodes);
    replies.insert(replies.end(), earlier.replies.begin(), earlier.replies.end());
  }
};

}  // namespace troupe

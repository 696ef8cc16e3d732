#pragma once

#include <deque>

#include "core/placement/profile.hpp"

namespace troupe {

/// How one bind by another scheduler compares with troupe's choice.
struct SecondOpinion {
  enum class Outcome : std::uint8_t { same_node, equal_score, lower_score, does_not_fit };

  Outcome outcome = Outcome::same_node;
  std::string pod;
  std::string node;
  /// The node that troupe would choose, or empty if none fits.
  std::string choice;
  std::int64_t score = 0;
  std::int64_t best_score = 0;
  /// Why the node does not fit.
  std::string refusal;

  /// `pod` must still be waiting in the ledger.
  static SecondOpinion on(const Ledger& ledger, const Profile& profile, const Pod& pod, const std::string& node);

  std::string text() const;
};

inline constexpr std::array<std::string_view, 4> opinion_names{"sameNode", "equalScore", "lowerScore", "doesNotFit"};

/// An eviction that troupe would have made.
struct PlannedEviction {
  std::string pod;
  std::string node;
  /// The pod or the PodGroup that it would make room for.
  std::string preemptor;
  std::string cause;

  std::string text() const {
    return cat("troupe would evict pod ", pod, " from ", node, " for ", preemptor, ", by ", cause);
  }
};

/// The totals of a dry run, and its latest differences.
struct DryRunTally {
  static constexpr std::size_t most_kept = 100;

  /// By outcome.
  std::array<std::uint64_t, opinion_names.size()> counts{};
  std::int64_t points_lost = 0;
  /// Separate lists, so that the many lower scores do not push out the few binds that do not fit.
  std::deque<SecondOpinion> misfits;
  std::deque<SecondOpinion> lower_scores;
  std::uint64_t eviction_count = 0;
  std::deque<PlannedEviction> evictions;

  void add(SecondOpinion opinion);
  void add(PlannedEviction eviction);
};

}  // namespace troupe

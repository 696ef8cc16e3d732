#pragma once

#include "core/planning/request.hpp"

namespace troupe {

/// Which queue's step goes next. Each parent passes up the best offer of its children.
class Offers {
 public:
  void clear() { levels_.clear(); }

  /// Call it also when the leaf's use has changed, since the ranks above it rest on that.
  void set(const QueueNode& leaf, std::optional<Step> step) {
    auto& own = levels_[&leaf].step = std::move(step);
    const Step* offer = own ? &*own : nullptr;
    for (const auto* level = &leaf; level->parent; level = level->parent) {
      auto& rank = levels_[level].rank;
      auto& siblings = levels_[level->parent].children;
      if (rank) siblings.erase(*rank);
      rank = offer ? std::optional{offer->rank_at(*level)} : std::nullopt;
      if (rank) siblings.emplace(*rank, offer);
      offer = siblings.empty() ? nullptr : siblings.begin()->second;
    }
  }

  /// Null if no queue offers a step.
  const Step* best(const QueueNode& root) {
    const auto& children = levels_[&root].children;
    return children.empty() ? nullptr : children.begin()->second;
  }

 private:
  struct Level {
    /// Of a leaf.
    std::optional<Step> step;
    /// Among its siblings.
    std::optional<Step::Rank> rank;
    std::map<Step::Rank, const Step*> children;
  };

  absl::node_hash_map<const QueueNode*, Level> levels_;
};

}  // namespace troupe

#pragma once

#include "core/planning/request.hpp"

namespace troupe {

/// Which queue's request goes next. Each parent holds the best of its children's first requests.
class FairOrder {
 public:
  void clear() { levels_.clear(); }

  /// Call it also when the leaf's use has changed, since the ranks above it rest on that.
  void set(const QueueNode& leaf, std::optional<Request> request) {
    auto& own = levels_[&leaf].request = std::move(request);
    const Request* offer = own ? &*own : nullptr;
    for (const auto* level = &leaf; level->parent; level = level->parent) {
      auto& rank = levels_[level].rank;
      auto& siblings = levels_[level->parent].children;
      if (rank) siblings.erase(*rank);
      rank = offer ? std::optional{offer->rank_at(*level)} : std::nullopt;
      if (rank) siblings.emplace(*rank, offer);
      offer = siblings.empty() ? nullptr : siblings.begin()->second;
    }
  }

  /// Null if no queue has a request.
  const Request* best(const QueueNode& root) {
    const auto& children = levels_[&root].children;
    return children.empty() ? nullptr : children.begin()->second;
  }

 private:
  struct Level {
    /// Of a leaf.
    std::optional<Request> request;
    /// Among its siblings.
    std::optional<Request::Rank> rank;
    std::map<Request::Rank, const Request*> children;
  };

  absl::node_hash_map<const QueueNode*, Level> levels_;
};

}  // namespace troupe

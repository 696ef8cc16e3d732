#pragma once

#include <functional>

#include "core/planning/request.hpp"

namespace troupe {

/// Which queue's request goes next. A leaf offers its first request that can be taken, and each parent passes up the
/// best of its children's offers. Finding out what can be taken is dear, so queues are kept in the order of the best
/// that they could offer, and are asked only where that leaves a doubt.
class FairOrder {
 public:
  using CanBeTaken = std::function<bool(const Request&)>;

  struct Offer {
    /// Null if no queue has a request. Otherwise it goes next, unless it turns out that it cannot be taken.
    const Request* request = nullptr;
    /// It cannot be taken, and must leave its line before the next can be told.
    bool is_blocked = false;
  };

  void clear() { levels_.clear(); }
  /// `first` is the head of the leaf's line, and no request in the line asks for less than `least`.
  void set(const QueueNode& leaf, std::optional<Request> first, const Resources& least);
  /// For when the queue's use or share has changed.
  void rank_again(const QueueNode& queue);
  Offer best(const QueueNode& root, const CanBeTaken& can_be_taken) { return offer_of(root, false, can_be_taken); }

 private:
  struct Level {
    /// Of a leaf.
    std::optional<Request> first;
    // Bounds on all requests in the subtree.
    std::optional<Resources> least;
    std::int32_t top_priority = std::numeric_limits<std::int32_t>::min();
    /// No offer of it ranks better among its siblings.
    std::optional<Request::Rank> bound;
    std::map<Request::Rank, const QueueNode*> children;
  };

  Offer offer_of(const QueueNode& queue, bool must_confirm, const CanBeTaken& can_be_taken);

  absl::node_hash_map<const QueueNode*, Level> levels_;
};

}  // namespace troupe

#pragma once

#include "core/placement/plugin.hpp"

namespace troupe {

/// The pods of a workload to place now: all that it lacks for its minimum or, once that is met, one more.
struct Request {
  Workload workload;
  /// Those to choose from.
  Members members;
  Yields yields = Yields::to_priority;

  // Only for a workload in a queue.
  Resources resources;
  /// The part of `resources` that is not yet counted as the queue's use.
  Resources unnominated;
  /// One pod's requests for each set of resource names that its pods request.
  std::vector<Resources> shapes;
  bool has_nominees = false;

  static Request of(const Ledger& ledger, Workload workload, Members members);
  /// Nothing if there is no reservation.
  static std::optional<Request> of_reservation(const Ledger& ledger);

  const QueueNode* queue() const { return workload.queue(); }

  /// Offers members to `try_member`, those of lacking roles first, until there are enough. It gets the pod and what is
  /// still lacking, and returns whether the pod has a node, or nothing to stop. Returns whether there were enough.
  template <class Try>
  bool fill(Try try_member) const {
    auto lacking = workload.shortfall();
    if (lacking.size() == 0) lacking = {1};
    absl::InlinedVector<bool, 16> tried(members.size());
    for (const bool for_roles : {true, false}) {
      for (std::size_t i = 0; i < members.size(); ++i) {
        if (tried[i] || !(for_roles ? lacking.needs_role_of(*members[i]) : lacking.members > 0)) continue;
        tried[i] = true;
        const std::optional<bool> has_node = try_member(*members[i], lacking);
        if (!has_node) return false;
        if (*has_node) lacking.count(*members[i], +1);
      }
    }
    return lacking.size() == 0;
  }

  bool is_within_share(const QueueNode& level) const;
  /// Of two requests under different children of one queue, the lower goes first. `level` is that child.
  using Rank = std::tuple<bool, std::int64_t, Fraction, WallTime, std::string_view>;
  static Rank rank_at(const QueueNode& level, bool is_within_share, std::int32_t leaf_priority);
  Rank rank_at(const QueueNode& level) const {
    return rank_at(level, is_within_share(level), queue()->object->spec.priority);
  }
  /// One of the two may be a pod in no queue.
  bool goes_before(const Request& other, const Resources& total) const;
  /// Makes it yield to the reservation if the holder goes before it.
  void yield_to(const std::optional<Request>& holder, const Resources& total);
};

}  // namespace troupe

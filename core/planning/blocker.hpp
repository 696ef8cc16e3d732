#pragma once

#include "core/planning/request.hpp"

namespace troupe {

/// Nothing keeps its PodGroup from being admitted, which the binder is about to do.
struct Unadmitted {};

/// Even with all its waiting members placed, the gang would lack these.
struct MissingPods {
  Shortfall missing;
};

/// These filters keep the pod, and the members like it, off every node.
struct NoNode {
  std::string uid;
  PluginSet rejecters = 0;
};

/// Whatever the order of its members, the nodes have room for this many too few.
struct NoRoom {
  /// One of each kind of member that lacks room.
  std::vector<std::string> uids;
  std::int64_t short_by = 0;
  /// As the room was counted.
  Yields yields = Yields::to_nominees;
};

/// It would fit but for a level that it requires, or the network lacks that level.
struct NoDomain {
  Hold hold;
  /// Null if the level is missing.
  Networks::Tree tree;
  int tier = 0;
  /// A member's UID and a count, if it cannot fit until a domain of that tier has room for so many like it.
  std::optional<std::pair<std::string, std::int64_t>> needs;
  /// The domains with the most room, and their room.
  std::vector<std::pair<std::string, std::int64_t>> best;
  /// It has no inner part that asks.
  bool is_of_whole_gang = false;
};

/// Nodes for `resources`, with those that other workloads have asked autoscalers for, would pass a capability.
struct ScaleUpLimit {
  Resources resources;
};

/// It has evicted pods that have not gone yet.
struct AwaitsVictims {};

/// It may evict, and found no victims that would help.
struct NoVictims {
  Shared<Request> request;
};

/// It would fit but for the reservation.
struct ReservedRoom {};

/// Why a workload waits. Its pods' messages, what wakes it and `explain`'s remedies all come from this.
using Blocker = std::variant<Hold, Unadmitted, MissingPods, Shared<OverLimit>, NoNode, NoRoom, ScaleUpLimit,
                             AwaitsVictims, NoVictims, ReservedRoom, NoDomain>;

/// The first of that kind, or null.
template <class T>
const T* find_blocker(const std::vector<Blocker>& blockers) {
  const auto found =
      std::ranges::find_if(blockers, [](const Blocker& each) { return std::holds_alternative<T>(each); });
  return found == blockers.end() ? nullptr : &std::get<T>(*found);
}

/// What keeps a gang, or a pod in a queue, from being tried at all.
std::optional<Blocker> blocker_before_nodes(const Ledger& ledger, Workload workload);

/// The reason and message of PodScheduled. The message is empty where the blocker adds nothing to the filters' own.
Hold condition_for(const Ledger& ledger, Workload workload, const Blocker& blocker);

inline constexpr std::string_view gang_not_ready = "pod group is not ready";

}  // namespace troupe

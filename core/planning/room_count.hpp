#pragma once

#include "core/placement/profile.hpp"
#include "core/planning/blocker.hpp"

namespace troupe {

// Upper bounds on how many of a gang's members fit, by arithmetic. They prove that a search would fail, without making
// it.

/// Members that can take each other's places.
using AlikeMembers = std::vector<const Pod*>;

std::vector<AlikeMembers> group_alike(const Ledger& ledger, const Members& members);

/// Whether the members bear on each other only by their requests and are all alike, so that their order is no matter.
bool is_plain_gang(const Ledger& ledger, const Profiles& profiles, std::span<const AlikeMembers> kinds);

enum class Occupancy : std::uint8_t {
  empty,
  /// By the pods' requests, and the filters that read only the node.
  by_requests,
  /// By all filters. It is a bound only if placing other pods cannot make one of them pass.
  by_filters,
};

/// At most how many pods like this one the nodes take. It stops counting at `enough`. If `places` is given,
/// it gets a node for each pod counted.
std::int64_t room_for(const Profile& profile, const CycleState& state, NodeSet nodes, Occupancy occupancy,
                      std::int64_t enough, std::vector<NodeId>* places = nullptr);

/// Nothing unless the request is sure not to fit. Its members must not be nominated, unless the nodes count as empty.
std::optional<NoRoom> check_room(const Ledger& ledger, const Profiles& profiles, const Request& request,
                                 Occupancy occupancy);

}  // namespace troupe

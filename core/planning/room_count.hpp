#pragma once

#include "core/placement/pod_claims.hpp"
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

/// At most how many pods like one each node takes. It lasts while the nodes do, and sees pods come and go.
class NodeRoom {
 public:
  NodeRoom(const Profile& profile, const CycleState& state, NodeSet nodes, Occupancy occupancy);

  /// The nodes that pass the filters, other than those in `plan`.
  const NodeSet& allowed() const { return allowed_; }
  const ScanPlan& plan() const { return plan_; }
  /// The topologies by which pods like this one keep to one a domain.
  const std::vector<const Topology*>& exclusive() const { return exclusive_; }
  std::int64_t most_on_a_node() const { return most_on_a_node_; }

  /// What the node has left for that one of the plan's needs.
  Int128 free_on(NodeId node, const ScanTerm& need) const;
  /// Null unless the pod has claims.
  const PodClaims* claims() const { return claims_ ? &*claims_ : nullptr; }
  /// For an allowed node. `freed`, if given, has an amount for each need and then, with claims, one of devices.
  std::int64_t on(NodeId node, std::span<const Int128> freed = {}) const;

 private:
  CycleState state_;
  bool is_empty_;
  NodeSet allowed_;
  ScanPlan plan_;
  std::optional<PodClaims> claims_;
  std::vector<const Topology*> exclusive_;
  std::int64_t most_on_a_node_ = std::numeric_limits<std::int32_t>::max();
};

/// At most how many pods like this one the nodes take. It stops counting at `enough`. If `places` is given,
/// it gets a node for each pod counted.
std::int64_t room_for(const Profile& profile, const CycleState& state, NodeSet nodes, Occupancy occupancy,
                      std::int64_t enough, std::vector<NodeId>* places = nullptr);

/// Nothing unless the request is sure not to fit. Its members must not be nominated, unless the nodes count as empty.
std::optional<NoRoom> check_room(const Ledger& ledger, const Profiles& profiles, const Request& request,
                                 Occupancy occupancy);

}  // namespace troupe

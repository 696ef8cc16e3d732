#pragma once

#include "core/placement/diagnosis.hpp"
#include "core/placement/pod_claims.hpp"
#include "core/planning/victim_set.hpp"

namespace troupe {

/// Pods whose eviction lets a pod onto one node.
struct NodeVictims {
  NodeId node = 0;
  /// The dearest first.
  VictimGroups groups;
  VictimCost cost;
  /// The terminating pods there, if they count as gone.
  std::vector<const PodRecord*> leaving;
};

/// kube-scheduler's search: on each node, takes all candidates off and puts them back, the dearest first.
class NodeSearch {
 public:
  /// The nodes, by a lower bound on what victims there cost. It may be kept from one pod to the next like it.
  struct Order {
    struct Item {
      VictimCost bound;
      NodeId node = 0;
      /// The bound rests on more than the node's summary.
      bool has_seen_pods = false;
      std::uint64_t round = 0;
      std::uint64_t version = 0;

      bool operator>(const Item& other) const { return std::tie(bound, node) > std::tie(other.bound, other.node); }
    };

    std::vector<Item> heap;
    /// What it was made for.
    NodeSet nodes;
    Resources quota_excess;
    /// Nodes whose pods have changed since.
    std::set<NodeId> changed;

    // For `carry_over`, which starts a new round.
    std::uint64_t round = 0;
    /// What the bounds rest on, beyond the nodes and the ranks.
    std::vector<std::int64_t> basis;
    Shared<DeviceDemand> devices;
    /// By class ID, and by node.
    std::vector<VictimRank> ranks;
    std::vector<std::uint64_t> versions;
    std::vector<NodeId> searched;
  };

  /// The references must outlive it.
  NodeSearch(const Profile& profile, const CycleState& state, VictimSet& victims);

  /// Those of the nodes that no filter rules out for good.
  NodeSet resolvable() const { return others_.without_hopeless(state_.nodes().all()); }
  /// Nothing if evictions do not help there, or are not needed. No groups if terminating pods free enough.
  std::optional<NodeVictims> on(NodeId node);
  /// The `most` cheapest, cheapest first. Of equals, the first in the table's order comes first.
  std::vector<NodeVictims> cheapest(const NodeSet& nodes, std::size_t most, Order& order);
  /// Keeps what still holds of the order that an earlier request used.
  void carry_over(Order& order);
  /// What the filters say against the node with all candidates gone. `now` is what they say as it is.
  std::vector<std::string> reasons_left_on(NodeId node, const Diagnosis& now);

 private:
  using Pods = std::vector<const PodRecord*>;

  /// What victims must free, by resource.
  using Shortage = absl::InlinedVector<std::pair<ResourceId, Int128>, 4>;

  std::vector<VictimRank> class_ranks();
  void update(Order& order, const NodeSet& nodes);
  bool renew(Order::Item& item, const Order& order);
  Shortage shortage_on(NodeId node, const Resources& leaving) const;
  std::optional<VictimCost> bound_by_summary(NodeId node);

  std::optional<VictimCost> bound_by_pods(NodeId node) const;
  /// The dearest first. `by_size` is +1 if larger pods count as dearer, and -1 if smaller ones do.
  Pods candidates_on(NodeId node, int by_size) const;
  std::optional<NodeVictims> search(NodeId node, Pods order, const Pods& leaving);
  /// Those of `order` that cannot stay. Nothing if the pod does not fit even with all gone.
  std::optional<Pods> must_go(const Pods& order, const Pods& leaving, NodeId node);
  bool is_plain(const Pods& pods) const;
  /// For each need, what would be left without the pods.
  std::vector<Int128> room_without(const Pods& pods, NodeId node) const;
  void rollback(Transaction::Mark mark);

  const Profile& profile_;
  CycleState state_;
  VictimSet& victims_;
  /// What the fit filter checks.
  std::vector<ScanTerm> needs_;
  std::vector<ResourceId> need_ids_;
  std::optional<PodClaims> claims_;
  bool yields_to_all_;
  /// By how much the pod is over the limits of the source's quota.
  Resources quota_excess_;
  /// All other filters' verdicts.
  Diagnosis others_;
};

}  // namespace troupe

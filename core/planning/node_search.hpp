#pragma once

#include "core/placement/diagnosis.hpp"
#include "core/planning/victim_set.hpp"

namespace troupe {

/// What each node has to evict, summed up so that a search can pass over most nodes without looking at their pods.
class NodeSummaries {
 public:
  struct Summary {
    std::uint64_t version = 0;
    /// Field by field the least over its pods that may be evicted: as kube-scheduler weighs them, and otherwise.
    std::array<VictimCost, 2> least;
    Resources evictable;
    Resources largest;
    Resources leaving;
  };

  /// The ledger must outlive it.
  explicit NodeSummaries(const Ledger& ledger) : ledger_{ledger} {}

  /// Call it before a search.
  void refresh();
  const Summary& of(NodeId node) {
    if (summaries_[node].version != ledger_.nodes().version(node)) sum_up(node);
    return summaries_[node];
  }

 private:
  void sum_up(NodeId node);

  const Ledger& ledger_;
  std::vector<Summary> summaries_;
  std::vector<VictimScale> scales_;
  std::uint64_t gangs_version_ = 0;
  Resources allocatable_;
};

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
  /// By node, its version and no more than what victims there cost. It may be kept from one pod to the next like it.
  using Bounds = std::vector<std::pair<std::uint64_t, std::optional<VictimCost>>>;

  /// The references must outlive it.
  NodeSearch(const Profile& profile, const CycleState& state, VictimSet& victims, NodeSummaries& summaries);

  /// Those of the nodes that no filter rules out for good.
  NodeSet resolvable() const { return others_.without_hopeless(state_.nodes().all()); }
  /// Nothing if evictions do not help there, or are not needed. No groups if terminating pods free enough.
  std::optional<NodeVictims> on(NodeId node);
  /// The `most` cheapest, cheapest first. Of equals, the first in the table's order comes first.
  std::vector<NodeVictims> cheapest(const NodeSet& nodes, std::size_t most, Bounds* known = nullptr);
  /// What the filters say against the node with all candidates gone. `now` is what they say as it is.
  std::vector<std::string> reasons_left_on(NodeId node, const Diagnosis& now);

 private:
  using Pods = std::vector<const PodRecord*>;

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
  NodeSummaries& summaries_;
  /// What the fit filter checks.
  std::vector<ScanTerm> needs_;
  std::vector<ResourceId> need_ids_;
  bool yields_to_all_;
  /// All other filters' verdicts.
  Diagnosis others_;
};

}  // namespace troupe

#pragma once

#include <deque>

#include "core/planning/span_search.hpp"
#include "core/planning/victim_set.hpp"

namespace troupe {

/// Says which pods may be taken off their nodes to make room in a domain.
struct Removable {
  /// Nothing if the pod must stay.
  std::function<std::optional<VictimCost>(const PodRecord&)> cost_of;
  /// As `VictimSet::group`.
  std::function<const PodRecord*(std::span<const PodRecord* const>, VictimGroups&)> group;

  /// Each of those pods by itself, whatever its gang says.
  static Removable each_of(std::function<bool(const PodRecord&)> may_go);
};

/// Finds the fewest pods that must go for alike members to fit a domain.
class DomainVictims {
 public:
  /// The references must outlive it.
  DomainVictims(const Profile& profile, const CycleState& state, const DomainTree& tree, Transaction& transaction,
                const Removable& removable);

  /// For a SpanSearch, for up to that many members on a node.
  SpanSearch::Evictions evictions(std::int32_t most);

  /// Whether some pods that it has seen go with others. Counts by node are then only estimates.
  bool has_seen_gangs() const { return has_seen_gangs_; }

  /// The victims for a member on each of the nodes. Nothing if they may not go together.
  std::optional<VictimGroups> for_nodes(std::span<const DomainId> nodes);
  /// Takes those that cost the fewest pods for each member gained, until there is room for `count`.
  std::optional<VictimGroups> by_gain(DomainId domain, std::int64_t count);

 private:
  using Pods = std::vector<const PodRecord*>;
  using Amounts = absl::InlinedVector<Int128, 4>;

  /// Pods that go together, and what they free on one node.
  struct Candidate {
    const PodRecord* first;
    /// Null if it goes alone.
    const Pods* together;
    VictimCost cost;
    Amounts freed;
    /// The filters refuse the node while it stays.
    bool is_in_the_way = false;

    std::int64_t pods() const { return together ? std::ssize(*together) : 1; }
  };

  struct Offer {
    Pods victims;
    std::int64_t gain = 0;
    DomainId node;

    bool operator<(const Offer& other) const;
  };

  class Cover;

  /// Nothing if it may not go at all, and null if it goes alone.
  std::optional<const Pods*> going_with(const PodRecord& record);
  void add_freed(const PodRecord& record, Amounts& freed) const;
  std::vector<Candidate> candidates_on(NodeId row);
  std::optional<Pods> cheapest(NodeId row, std::vector<Candidate>& candidates, std::int64_t count) const;
  std::int64_t room_now(NodeId row) const;
  std::int64_t gain_from(std::span<const PodRecord* const> victims, DomainId domain) const;
  std::optional<Offer> best_offer(DomainId node, DomainId domain, std::int64_t lacking);

  const Profile& profile_;
  CycleState state_;
  const DomainTree& tree_;
  Transaction& transaction_;
  const Removable& removable_;
  NodeRoom room_;
  /// The nodes that pass all filters but those of resources.
  NodeSet passing_;

  absl::flat_hash_map<const PodRecord*, std::optional<const Pods*>> going_with_;
  std::deque<Pods> groups_;
  absl::flat_hash_set<const PodRecord*> refused_;
  bool has_seen_gangs_ = false;
  /// By node, with its version and the most members that were counted.
  absl::node_hash_map<NodeId, std::tuple<std::uint64_t, std::int32_t, std::vector<std::int32_t>>> evicted_;
};

}  // namespace troupe

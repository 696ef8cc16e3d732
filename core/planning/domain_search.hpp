#pragma once

#include "core/planning/domain_victims.hpp"
#include "core/planning/member_set.hpp"
#include "core/planning/planner.hpp"

namespace troupe {

/// Finds the closest nodes for members of a gang that asks. A set of alike members is placed at once, and exactly. Any
/// other is tried in each domain with room, child by child. It undoes what it did in the transaction when it ends.
class Planner::DomainSearch {
 public:
  /// The references must outlive it. With `removable` it may take pods off their nodes, as few as it can.
  DomainSearch(Planner& planner, Transaction& transaction, const Request& request, const AttemptOptions& options,
               const GangTopology& topology, const Removable* removable = nullptr);
  DomainSearch(const DomainSearch&) = delete;
  DomainSearch& operator=(const DomainSearch&) = delete;
  ~DomainSearch() { transaction_.rollback(start_); }

  /// Nothing if they do not fit. If `stay_at` is a node, the gang's required domain is that node's.
  std::optional<Homes> run(std::span<const Pod* const> pods, std::optional<NodeId> stay_at = {});

  /// Those that the last run took.
  VictimGroups& victims() { return victims_; }
  /// False if it has seen no domain with enough room, whatever it may take.
  bool has_seen_room() const { return has_seen_room_; }

  /// For pods that `run` has not placed, and that fit where nothing is required.
  NoDomain why_not(std::span<const Pod* const> pods);

 private:
  /// How often a set of sets goes back to move one that it has placed.
  static constexpr int most_retreats = 64;

  struct Mark {
    Transaction::Mark transaction;
    std::size_t homes;
    std::size_t victims;
  };

  struct Choice {
    DomainId domain;
    /// With `removable`, whom to take first. Nothing while that has not been worked out.
    std::optional<VictimGroups> victims;
  };

  /// The domains to try for one set, the best first.
  struct Choices {
    const MemberSet* set;
    /// All lie within it.
    DomainId bound;
    /// If the set has placed members, each choice contains this.
    std::optional<DomainId> around;
    /// The next tier to list, and the last.
    int tier;
    int last_tier;
    Mark mark;
    /// A heap.
    std::vector<std::pair<SpanSearch::Cost, Choice>> listed;
  };

  Mark mark() const { return {transaction_.mark(), homes_.size(), victims_.size()}; }
  void rollback(const Mark& mark);
  void count_use(DomainId node, int change);
  const Pod& pod_at(std::uint32_t member) const { return *topology_.members()[member].pod; }
  const Profile& profile_of(const Pod& pod) const { return *planner_.profiles_.serving(pod); }
  CycleState state_of(const Pod& pod) const { return planner_.state_of(request_, pod, options_); }
  DomainRoom& room_of(const Pod& pod, Occupancy occupancy);
  DomainVictims& victims_for(const Pod& pod);
  SpanShape shape_of(const MemberSet& set) const;

  // Which domains to try, in domain_choices.cpp.
  Choices choices_for(const MemberSet& set, DomainId within, bool is_strict);
  std::vector<DomainId> domains_of(const Choices& choices, int tier) const;
  void list(Choices& choices);
  void list_with_victims(Choices& choices, std::span<const DomainId> domains);
  void find_victims(Choices& choices, SpanSearch::Cost cost, DomainId domain);
  std::optional<Choice> next(Choices& choices);

  bool place(std::span<const MemberSet* const> sets, DomainId within, bool is_strict = false);
  bool fill(const MemberSet& set, Choice choice);
  bool fill_children(const MemberSet& set, DomainId domain);
  bool fill_in_any_order(const MemberSet& set, DomainId domain);
  bool fill_alike(const MemberSet& set, DomainId domain);
  bool put(const Pod& pod, DomainId node, bool is_sure);

  std::int64_t count_fitting(const MemberSet& set, DomainId domain);
  NoDomain describe(const MemberSet& set, DomainId within);

  Planner& planner_;
  Transaction& transaction_;
  const Request& request_;
  const AttemptOptions& options_;
  const GangTopology& topology_;
  const DomainTree& tree_;
  const Removable* removable_;
  Transaction::Mark start_;

  MemberSet root_;
  UsedDomains used_;
  std::vector<std::pair<const Pod*, DomainId>> homes_;
  VictimGroups victims_;
  std::map<std::pair<const Demand*, const Constraints*>, DomainVictims> victims_by_kind_;
  bool has_seen_room_ = false;
};

}  // namespace troupe

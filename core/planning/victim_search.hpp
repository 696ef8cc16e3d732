#pragma once

#include "core/placement/diagnosis.hpp"

namespace troupe {

/// Pods whose eviction lets a pod onto one node.
struct Victims {
  NodeId node = 0;
  /// The most important first.
  std::vector<const Pod*> pods;
  std::int64_t over_budget = 0;

  /// Lower is better: broken budgets, top priority, summed priorities, victims, and how long the top ones have run.
  using Cost = std::tuple<std::int64_t, std::int32_t, std::int64_t, std::size_t, WallTime::duration>;
  Cost cost() const;
};

/// Higher priority first, then the earlier start. No two pods tie.
bool is_more_important(const Pod* a, const Pod* b);

/// Adds the other members of each gang that the victims would leave below its minimum, and sorts them all. False if
/// `preemptor` may not evict one of those.
bool take_gangs_whole(Victims& victims, const Ledger& ledger, const Pod& preemptor, const QuotaNode* quota);

/// Finds, node by node, the fewest and least important pods that stand in one pod's way.
class VictimSearch {
 public:
  /// The ledger is changed in transactions, and always put back.
  /// With a quota, the victims are only its preemptible pods, and they may be needed for its limits too.
  VictimSearch(Ledger& ledger, const Profile& profile, const CycleState& state, const QuotaNode* quota = nullptr);

  const QuotaNode* quota() const { return quota_; }

  /// Nothing if evictions do not help there, or are not needed.
  std::optional<Victims> on(NodeId node);

  /// No victims on the node cost less than this. Nothing if it has no pod of lower priority.
  std::optional<Victims::Cost> least_cost_on(NodeId node) const;

  /// What the filters say against the node with all pods of lower priority gone. `now` is what they say as it is.
  std::vector<std::string> reasons_left_on(NodeId node, const Diagnosis& now);

 private:
  bool is_candidate(const Pod& pod) const;
  std::vector<const Pod*> lower_pods_on(NodeId node) const;
  bool is_plain(std::span<const Pod* const> lower) const;
  /// For each need, what would be left without the pods.
  std::vector<Int128> room_without(std::span<const Pod* const> pods, NodeId node) const;
  std::vector<bool> spare_by_arithmetic(std::span<const Pod* const> order, NodeId node) const;
  std::vector<bool> spare_by_transaction(std::span<const Pod* const> order, NodeId node);
  void refresh_columns();

  Ledger& ledger_;
  const Profile& profile_;
  CycleState state_;
  const QuotaNode* quota_;
  /// What the fit filter checks.
  std::vector<ScanTerm> needs_;
  /// All other filters' verdicts.
  Diagnosis others_;
};

}  // namespace troupe

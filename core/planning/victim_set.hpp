#pragma once

#include <numeric>

#include "core/ledger/transaction.hpp"
#include "core/planning/node_summaries.hpp"
#include "core/planning/victim_source.hpp"

namespace troupe {

/// The victims chosen so far for one request, all from one source. It knows that gangs go whole and what disruption
/// budgets have left.
class VictimSet {
 public:
  /// The references must outlive it.
  VictimSet(const Ledger& ledger, Transaction& transaction, const VictimSource& source, NodeSummaries& summaries)
      : ledger_{ledger},
        transaction_{transaction},
        source_{source},
        summaries_{summaries},
        scale_{ledger, source.as_kube_scheduler} {}

  const VictimSource& source() const { return source_; }
  Transaction& transaction() const { return transaction_; }
  /// Whether some victims were ruled out only by the others that they had to go with.
  bool was_limited() const { return was_limited_; }

  const NodeSummaries::Summary& summary_of(NodeId node) { return summaries_.of(node, source_.as_kube_scheduler); }
  const NodeSummaries& summaries() const { return summaries_; }
  /// Nothing if the source may not take such pods.
  std::optional<VictimRank> rank_of(std::size_t class_id) {
    if (class_id >= ranks_.size()) ranks_.resize(summaries_.classes().size());
    auto& rank = ranks_[class_id];
    if (!rank) rank = source_.rank_of(summaries_.classes()[class_id]);
    return *rank;
  }
  /// Nothing if the pod may not be evicted.
  std::optional<VictimCost> least_cost_with(const PodRecord& record) const;
  /// For each pod in turn, whether it would break a disruption budget after those before it.
  std::vector<bool> over_budget(std::span<const PodRecord* const> pods) const;

  /// Groups the pods, with the rest of each gang that they would leave below its minimum. Returns one of them that
  /// may not go so, or null.
  const PodRecord* group(std::span<const PodRecord* const> pods, VictimGroups& groups);
  void draw_on_budgets(const VictimGroup& group);
  /// Does that, and removes the group's pods in the transaction.
  void take(VictimGroup group);
  /// The cheapest group in the cluster that has not been given yet. Those taken must still be removed.
  std::optional<VictimGroup> next();

  VictimGroups taken;

 private:
  /// A pod, or with none a node whose pods have not been looked at.
  struct Candidate {
    VictimCost cost;
    const PodRecord* record;
    NodeId node;
  };

  std::optional<VictimRank> rank_of(const PodRecord& record) const;
  /// Nothing if one of them may not be evicted.
  std::optional<VictimGroup> together(std::span<const PodRecord* const> members) const;
  const std::optional<VictimGroup>& whole(const Gang& gang);
  void list_nodes();
  void push(const Candidate& candidate);
  Candidate pop();

  const Ledger& ledger_;
  Transaction& transaction_;
  const VictimSource& source_;
  NodeSummaries& summaries_;
  VictimScale scale_;
  /// By class ID, once asked for.
  std::vector<std::optional<std::optional<VictimRank>>> ranks_;
  bool was_limited_ = false;
  absl::flat_hash_map<const DisruptionBudget*, std::int64_t> drawn_;
  /// Nothing for a gang that may not go whole.
  absl::node_hash_map<const Gang*, std::optional<VictimGroup>> gangs_;
  /// The parts that `next` has given, by their first member.
  absl::flat_hash_set<const PodRecord*> parts_given_;
  /// A heap for `next`, made when it is first called.
  std::optional<std::vector<Candidate>> candidates_;
};

/// The order in which to spare pods. No two tie.
inline bool is_dearer(const std::pair<VictimCost, const PodRecord*>& a,
                      const std::pair<VictimCost, const PodRecord*>& b) {
  const auto order = a.first <=> b.first;
  if (std::is_neq(order)) return std::is_gt(order);
  // Pods of the same second are spared in the order in which they were placed, which keeps a driver before its
  // executors.
  const auto& first = *a.second->pod;
  const auto& second = *b.second->pod;
  return std::tie(first.created, first.name, first.uid) < std::tie(second.created, second.name, second.uid);
}

void remove_groups(Transaction& transaction, std::span<const VictimGroup> groups);

/// Puts removed groups back, the dearest first, and keeps each back with which `holds` is still true. Returns the rest.
VictimGroups spare_groups(Transaction& transaction, VictimGroups groups,
                          const std::function<bool(const VictimGroup&)>& holds);

/// The shortest run of what `next` gives with which `fits` holds, found by doubling and halving. It is left removed.
std::optional<VictimGroups> shortest_run(Transaction& transaction,
                                         const std::function<std::optional<VictimGroup>()>& next,
                                         const std::function<bool()>& fits);

/// The least important of the quota's pods without which it is within its runtime, or all that may go.
VictimGroups plan_revocation(Ledger& ledger, const QuotaNode& quota);

}  // namespace troupe

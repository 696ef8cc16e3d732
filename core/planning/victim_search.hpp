#pragma once

#include "core/planning/planner.hpp"

namespace troupe {

/// Finds the victims of one request in one source, and undoes what it did in the transaction when it ends.
class Planner::VictimSearch {
 public:
  /// The references must outlive it.
  VictimSearch(Planner& planner, Transaction& transaction, const Request& request, const VictimSource& source);
  VictimSearch(const VictimSearch&) = delete;
  VictimSearch& operator=(const VictimSearch&) = delete;
  ~VictimSearch() { transaction_.rollback(start_); }

  VictimSet& victims() { return victims_; }

  /// Adds victims and nominations to the plan if it finds enough. For a request of one pod that lacks a node, `first`
  /// is what it is to take there.
  bool run(Plan& plan, const NodeVictims* first);

 private:
  bool node_by_node(const NodeVictims* first);
  /// Nothing if no domain could hold the request.
  std::optional<bool> by_domain();
  void take(const Pod& pod, NodeVictims found);
  bool down_to_limits();
  bool could_do_better(const Plan& plan) const;
  bool cheapest_first();
  std::vector<std::vector<const PodRecord*>> few_candidates();
  bool try_all_sets();
  bool has_room_to_move() const;
  void keep_unneeded(bool may_move);

  Planner& planner_;
  const Ledger& ledger_;
  Transaction& transaction_;
  const Request& request_;
  QuotasForEviction quotas_{ledger_.quotas()};
  Transaction::Mark start_;
  /// With the members' own nominations dropped.
  Transaction::Mark base_;
  VictimSet victims_;
  /// Where the members go, and the terminating pods whose going that counts on.
  std::vector<Nomination> nodes_;
  std::vector<const PodRecord*> leaving_;
  NodeSearch::Order order_;
  /// Some victims were ruled out only by those taken before them.
  bool was_limited_ = false;
};

}  // namespace troupe

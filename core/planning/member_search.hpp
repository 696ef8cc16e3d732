#pragma once

#include "core/planning/planner.hpp"
#include "core/planning/room_count.hpp"

namespace troupe {

/// For a gang that did not fit member by member: looks for an order and nodes with which it does. It takes the members
/// with the fewest nodes first, comes back to those that had none, and backtracks.
class Planner::MemberSearch {
 public:
  /// It gives up after this many tries, and four more for each member.
  static constexpr std::int64_t most_tries = 2000;

  /// The references must outlive it. With `minds_limits`, it chooses members that the queue's limits allow.
  MemberSearch(Planner& planner, Transaction& transaction, const Request& request, const AttemptOptions& options,
               const std::vector<AlikeMembers>& kinds, bool minds_limits);
  MemberSearch(const MemberSearch&) = delete;
  MemberSearch& operator=(const MemberSearch&) = delete;
  ~MemberSearch() { transaction_.rollback(start_); }

  /// Empty if it finds none.
  Homes run();

 private:
  struct Kind {
    const AlikeMembers* pods;
    std::size_t placed = 0;
    /// Where more of them may still go.
    NodeSet allowed;

    std::int64_t left() const { return std::ssize(*pods) - static_cast<std::int64_t>(placed); }
    const Pod& next() const { return *(*pods)[placed]; }
  };

  /// A member of the kind goes to the node or, once that has failed, no more of them do.
  struct Choice {
    Kind* kind;
    NodeId node;
    Transaction::Mark mark;
    /// Null once it has failed.
    const Pod* pod;
  };

  void sort_kinds();
  bool is_wanted(const Kind& kind) const;
  bool place_next();
  bool backtrack();
  bool could_fit();

  Planner& planner_;
  const Ledger& ledger_;
  Transaction& transaction_;
  const Request& request_;
  const AttemptOptions& options_;
  Transaction::Mark start_;
  bool minds_limits_;
  std::int64_t tries_;
  Shortfall lacking_;
  std::vector<Kind> kinds_;
  std::vector<Choice> choices_;
};

}  // namespace troupe

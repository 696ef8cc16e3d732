#pragma once

#include "core/ledger/run_time.hpp"
#include "core/planning/victim_source.hpp"

namespace troupe {

/// The placed pods that a reservation may wait for, in the order in which they are expected to end.
class EndOrder {
 public:
  struct Placed {
    ExpectedEnd end;
    const PodRecord* record;
    NodeId row;
  };

  /// Without `with_guesses`, only limits tell when a pod ends.
  EndOrder(const Ledger& ledger, Workload holder, WallTime now, bool with_guesses);

  /// The pods that end next, all at one time.
  std::optional<VictimGroup> next_timed();
  /// The pods that `next_timed` has given, in order.
  const std::vector<Placed>& given() const { return given_; }

  /// The pods in queues that can end, though nothing tells when. A group is a node's, and small ones come first.
  VictimGroups untimed() const;

 private:
  /// A heap.
  std::vector<Placed> timed_;
  std::vector<Placed> given_;
  /// In the order of their rows.
  std::vector<Placed> untimed_;
};

}  // namespace troupe

#pragma once

#include "core/planning/victim_cost.hpp"

namespace troupe {

/// An index of the pods that may be evicted, by node and class, so that a search can pass over most nodes without
/// looking at their pods.
class NodeSummaries {
 public:
  /// The pods of one class on one node.
  struct Part {
    std::uint32_t class_id = 0;
    /// Field by field, the least of their costs.
    VictimCost least;
    /// The least `age` of those that are not terminating.
    std::int64_t least_staying_age = std::numeric_limits<std::int64_t>::max();
    Resources sum;
    Resources largest;
    /// The most devices that one of them holds.
    std::int64_t most_devices = 0;
    /// The youngest first.
    absl::InlinedVector<std::int64_t, 2> ages;
  };

  struct Summary {
    std::uint64_t version = 0;
    std::vector<Part> parts;
    /// Of the terminating pods, where these count as gone.
    Resources leaving;
    std::int64_t leaving_devices = 0;
  };

  /// The ledger must outlive it.
  explicit NodeSummaries(const Ledger& ledger) : ledger_{ledger} {}

  /// Call it before a search. Class IDs last until the next call.
  void refresh();

  const Summary& of(NodeId node, bool as_kube_scheduler) {
    auto& summary = tables_[as_kube_scheduler ? 0 : 1][node];
    if (summary.version != ledger_.nodes().version(node)) sum_up(node, as_kube_scheduler, summary);
    return summary;
  }

  /// By class ID.
  const std::vector<VictimClass>& classes() const { return classes_; }
  /// Changes whenever `refresh` drops the summaries.
  std::uint64_t generation() const { return generation_; }

 private:
  void sum_up(NodeId node, bool as_kube_scheduler, Summary& summary);

  const Ledger& ledger_;
  /// As kube-scheduler weighs pods, and otherwise.
  std::array<std::vector<Summary>, 2> tables_;
  std::vector<VictimScale> scales_;
  std::vector<VictimClass> classes_;
  absl::flat_hash_map<VictimClass, std::uint32_t> class_ids_;
  /// What classes and costs rest on, beyond the pods on the node.
  std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, Resources> basis_;
  std::uint64_t generation_ = 0;
};

}  // namespace troupe

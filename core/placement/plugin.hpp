#pragma once

#include <memory>

#include "core/config/config.hpp"
#include "core/ledger/ledger.hpp"
#include "core/placement/explanation.hpp"
#include "core/placement/extender_calls.hpp"
#include "core/placement/filter_result.hpp"
#include "core/placement/plugins/registry.hpp"
#include "core/placement/scan.hpp"
#include "core/placement/scores.hpp"

namespace troupe {

/// What plugins see in one attempt: the pod, and the cluster that it is judged against.
struct CycleState {
  const Pod& pod;
  const Ledger& ledger;
  /// What extenders have said of the pod, if they have been asked.
  const ExtenderResult* extender_result = nullptr;
  Yields yields = Yields::to_priority;
  /// A node to try first, and take without scoring if it fits. If empty, the pod's nominated node.
  std::string_view home;
  /// If set, the engine chooses among these nodes only.
  const NodeSet* within = nullptr;
  /// How many entries of each `firstAvailable` to leave out.
  int skipped_entries = 0;
  /// If set, the devices that an earlier attempt chose. No others will do.
  const std::vector<ClaimChoice>* chosen = nullptr;

  CycleState without_extenders() const { return {pod, ledger, nullptr, yields, home, nullptr, skipped_entries}; }
  const NodeTable& nodes() const { return ledger.nodes(); }
  const Constraints& constraints() const { return *pod.constraints; }
  const ObjectStore& store() const { return ledger.store(); }

  /// The nearest Queue above the pod that has an affinity, or null.
  const QueueNode* confining_queue() const {
    const auto* record = ledger.queues().tree().has_affinities() ? ledger.find_pod(pod.uid) : nullptr;
    const auto* queue = record ? Workload{*record}.queue() : nullptr;
    return queue ? queue->confined_by : nullptr;
  }

  /// Visits the pods nominated to the node that count against this pod, according to `yields`.
  template <class Visit>
  void for_each_nominee_on(NodeId node, Visit visit) const {
    for (const auto& [nominee, is_reserved] : nodes().nominees_on(node)) {
      const bool counts = is_reserved ? yields >= Yields::to_reserved_start
                                      : yields != Yields::to_priority || nominee->priority >= pod.priority;
      if (counts && nominee->uid != pod.uid) visit(*nominee);
    }
  }

  /// The nodes in `among` with such a nominated pod for which `clashes` is true.
  template <class Predicate>
  NodeSet where_a_nominee(const NodeSet& among, Predicate clashes) const {
    auto found = nodes().none();
    for (const auto& block : nodes().nominated().blocks()) {
      for_each_bit(block.index, block.bits & among.block(block.index), [&](NodeId node) {
        for_each_nominee_on(node, [&](const Pod& nominee) {
          if (clashes(nominee, node)) found.insert(node);
        });
      });
    }
    return found;
  }
};

struct NodeFix {
  std::string text;
  /// A JSON merge patch, and the node after it.
  std::string patch;
  Node node;
};

/// A scheduling rule. It holds its arguments and no other state, and overrides the stages that it serves.
class Plugin {
 public:
  Plugin() = default;
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  virtual ~Plugin() = default;

  /// Whether kube-scheduler would skip its filter for the pod. Result annotations show that.
  virtual bool skips(const CycleState&) const { return false; }
  /// Runs before any plugin's `filter`.
  virtual void pre_filter(const CycleState&, FilterResult&) const {}
  virtual void filter(const CycleState&, FilterResult&) const {}
  /// Whether the other pod's placement can change this filter's result, other than through its requests.
  virtual bool minds(const CycleState&, const Pod& /*other*/) const { return false; }

  /// For `explain`: what would let a node that it rejects pass.
  virtual std::optional<NodeFix> fix(const CycleState&, Node) const { return std::nullopt; }  // NOLINT(performance-*)

  /// A plugin that leaves the scores alone is skipped.
  virtual void score(const CycleState&, const NodeSet& /*feasible*/, Scores&) const {}
  /// Whether its score spreads pods without having been asked to, and so is 0 on nodes that DevicePacking packs.
  virtual bool gives_way_to_packing(const CycleState&) const { return false; }
  /// Adds to the assignment what is assumed with the pod on the chosen node, such as volumes and devices.
  virtual void reserve(const CycleState&, NodeId, Assignment&) const {}

  /// A stage that reads only the pod's demand and the resource columns can join the cached, vectorised scan.
  /// It returns true, and the engine then calls the plain stage only to explain.
  virtual bool plan_filter(const CycleState&, ScanPlan&) const { return false; }
  virtual bool plan_score(const CycleState&, std::int64_t /*weight*/, ScanPlan&) const { return false; }
};

}  // namespace troupe

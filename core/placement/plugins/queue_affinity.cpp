#include "core/placement/node_matching.hpp"
#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

NodeSet nodes_in(const CycleState& state, const std::vector<std::string>& groups) {
  return nodes_matching(state.nodes(), Requirement{std::string{node_group_label}, Operator::in, groups});
}

const QueueNode* next_above(const QueueNode& queue) { return queue.parent ? queue.parent->confined_by : nullptr; }

/// Keeps pods to the node groups of their Queue and of its ancestors.
class QueueAffinity final : public Plugin {
 public:
  void filter(const CycleState& state, FilterResult& result) const override {
    for (const auto* queue = state.confining_queue(); queue; queue = next_above(*queue)) {
      const auto& spec = queue->object->spec;
      auto allowed = spec.affinity.required.empty() ? state.nodes().all() : nodes_in(state, spec.affinity.required);
      allowed -= nodes_in(state, spec.anti_affinity.required);
      result.keep_only(allowed, cat("node(s) didn't match the affinity of queue ", queue->name), Resolvable::no);
    }
  }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    const auto* queue = state.confining_queue();
    if (!queue) return;
    const auto points = scores.vary(feasible);
    for (; queue; queue = next_above(*queue)) {
      const auto& spec = queue->object->spec;
      const auto reward = [&](NodeId node) { ++points[node]; };
      (feasible & nodes_in(state, spec.affinity.preferred)).for_each(reward);
      if (!spec.anti_affinity.preferred.empty())
        (feasible - nodes_in(state, spec.anti_affinity.preferred)).for_each(reward);
    }
    scores.normalise(feasible, Scores::Better::higher);
  }
};

}  // namespace

PluginInfo queue_affinity_plugin() {
  return {.name = "QueueAffinity",
          .default_weight = 2,
          .retry_on = change::node_relabelled,
          .make = make_plugin<QueueAffinity>};
}

}  // namespace troupe

#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

class NodeUnschedulable final : public Plugin {
 public:
  void filter(const CycleState& state, FilterResult& result) const override {
    const auto& cordoned = state.nodes().index().cordoned();
    if (cordoned.empty() || tolerated(cordon_taint(), state.constraints().tolerations)) return;
    auto nodes = state.nodes().none();
    nodes |= cordoned;
    result.reject(nodes, "node(s) were unschedulable", Resolvable::no);
  }
};

}  // namespace

PluginInfo node_unschedulable_plugin() {
  return {.name = "NodeUnschedulable",
          .points = {Point::filter},
          .retry_on = change::node_retainted,
          .fix_cost = FixCost::uncordon,
          .make = make_plugin<NodeUnschedulable>};
}

}  // namespace troupe

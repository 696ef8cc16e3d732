#include "core/placement/plugins/plugins.hpp"

namespace troupe {
namespace {

class NodeUnschedulable final : public Plugin {
 public:
  void filter(const CycleState& state, FilterResult& result) const override {
    const auto& cordoned = state.nodes().index().cordoned();
    if (cordoned.empty() || tolerated(cordon_, state.constraints().tolerations)) return;
    auto nodes = state.nodes().none();
    nodes |= cordoned;
    result.reject(nodes, "node(s) were unschedulable", Resolvable::no);
  }

  ChangeKinds retry_on() const override { return change::node_retainted; }

 private:
  Taint cordon_{.key = "node.kubernetes.io/unschedulable", .effect = TaintEffect::no_schedule};
};

}  // namespace

PluginPointer make_node_unschedulable() { return std::make_unique<NodeUnschedulable>(); }

}  // namespace troupe

#include "core/placement/plugins/plugins.hpp"

namespace troupe {
namespace {

class NodeUnschedulable final : public Plugin {
 public:
  void filter(const Subject& subject, Sieve& sieve) const override {
    const auto& cordoned = subject.nodes().index().cordoned();
    if (cordoned.empty() || tolerated(cordon_, subject.constraints().tolerations)) return;
    auto nodes = subject.nodes().none();
    nodes |= cordoned;
    sieve.reject(nodes, "node(s) were unschedulable", Cure::none);
  }

  ChangeKinds retry_on() const override { return change::node_retainted; }

 private:
  Taint cordon_{.key = "node.kubernetes.io/unschedulable", .effect = TaintEffect::no_schedule};
};

}  // namespace

PluginPointer make_node_unschedulable() { return std::make_unique<NodeUnschedulable>(); }

}  // namespace troupe

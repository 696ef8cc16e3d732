#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

/// A pod with a nodeName is already bound, so this matters only when a bound pod is filtered again.
class NodeName final : public Plugin {
 public:
  void filter(const CycleState& state, FilterResult& result) const override {
    if (state.pod.node.empty()) return;
    auto named = state.nodes().none();
    if (const auto row = state.nodes().find(state.pod.node)) named.insert(*row);
    result.keep_only(named, "node(s) didn't match the requested node name", Resolvable::no);
  }
};

}  // namespace

PluginInfo node_name_plugin() { return {.name = "NodeName", .points = {Point::filter}, .make = make_plugin<NodeName>}; }

}  // namespace troupe

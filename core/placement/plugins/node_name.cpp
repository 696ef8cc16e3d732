#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

/// A pod that names a node is bound already, so this bears only on a bound pod that is judged again.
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

#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

/// Applies the extenders' results. The HTTP calls are made elsewhere.
class ExtenderAnswer final : public Plugin {
 public:
  void filter(const CycleState& state, FilterResult& result) const override {
    if (!state.extender_result || state.extender_result->nodes.empty()) return;
    auto kept = state.nodes().none();
    std::map<std::pair<std::string_view, bool>, NodeSet> refused;
    for (const auto& each : state.extender_result->nodes) {
      const auto node = state.nodes().find(each.node);
      if (node)
        (each.kept ? kept : refused.try_emplace({each.reason, each.resolvable}, kept.block_count()).first->second)
            .insert(*node);
    }
    for (const auto& [why, nodes] : refused)
      result.reject(nodes, why.first, why.second ? Resolvable::by_eviction : Resolvable::no);
    result.keep_only(kept, "node(s) had no room when the extenders were asked", Resolvable::no);
  }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    if (!state.extender_result || state.extender_result->nodes.empty()) return;
    const auto values = scores.vary(feasible);
    for (const auto& each : state.extender_result->nodes) {
      if (const auto node = state.nodes().find(each.node)) values[*node] = each.score;
    }
  }
};

}  // namespace

PluginInfo extender_plugin() {
  return {.name = "Extender",
          // An extender's criteria are unknown, so retry on any change that may free resources.
          .retry_on = change::of_nodes | change::pod_left,
          .make = make_plugin<ExtenderAnswer>};
}

}  // namespace troupe

#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

class NodeDeclaredFeatures final : public Plugin {
 public:
  bool skips(const CycleState& state) const override { return state.constraints().node_features.empty(); }

  void filter(const CycleState& state, FilterResult& result) const override {
    if (skips(state)) return;
    const auto has_all = [&](NodeId node) {
      const auto& declared = *state.nodes().node(node)->features;
      return std::ranges::all_of(state.constraints().node_features,
                                 [&](const std::string& feature) { return std::ranges::count(declared, feature) > 0; });
    };
    result.keep_only(result.remaining().where(has_all), "node(s) didn't match Pod's required features", Resolvable::no);
  }
};

}  // namespace

PluginInfo node_declared_features_plugin() {
  return {.name = "NodeDeclaredFeatures",
          .points = {Point::pre_filter, Point::filter},
          .retry_on = change::node_relabelled,
          .make = make_plugin<NodeDeclaredFeatures>};
}

}  // namespace troupe

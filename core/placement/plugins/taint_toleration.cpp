#include <nlohmann/json.hpp>

#include "core/placement/node_matching.hpp"
#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

class TaintToleration final : public Plugin {
 public:
  void filter(const CycleState& state, FilterResult& result) const override {
    if (state.nodes().index().taints().empty()) return;
    result.reject(nodes_repelling(state.nodes(), state.constraints().tolerations), "node(s) had untolerated taint(s)",
                  Resolvable::no);
  }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    auto untolerated = scores.keeps_raw() ? scores.vary(feasible) : std::span<std::int64_t>{};
    for (const auto& [taint, holders] : state.nodes().index().taints()) {
      if (taint.is_hard() || tolerated(taint, state.constraints().tolerations)) continue;
      if (untolerated.empty()) untolerated = scores.vary(feasible);
      holders.for_each([&](NodeId node) { ++untolerated[node]; });
    }
    if (untolerated.empty()) {
      scores.fill(max_score);
    } else {
      scores.normalise(feasible, Scores::Better::lower);
    }
  }

  std::optional<NodeFix> fix(const CycleState& state, Node node) const override {
    constexpr std::array effects{"", "NoSchedule", "PreferNoSchedule", "NoExecute"};
    const auto taint = std::ranges::find_if(node.taints, [&](const Taint& each) {
      return each.is_hard() && !tolerated(each, state.constraints().tolerations);
    });
    const auto text = cat("tolerate the taint ", taint->key, ", or remove it from ", node.name);
    node.taints.erase(taint);
    auto left = nlohmann::json::array();
    for (const auto& [key, value, effect] : node.taints)
      left.push_back({{"key", key}, {"value", value}, {"effect", effects.at(static_cast<std::size_t>(effect))}});
    return NodeFix{text, nlohmann::json{{"spec", {{"taints", left}}}}.dump(), node};
  }
};

}  // namespace

PluginInfo taint_toleration_plugin() {
  return {.name = "TaintToleration",
          .points = {Point::filter, Point::pre_score, Point::score},
          .default_weight = 3,
          .retry_on = change::node_retainted,
          .fix_cost = FixCost::taint,
          .make = make_plugin<TaintToleration>};
}

}  // namespace troupe

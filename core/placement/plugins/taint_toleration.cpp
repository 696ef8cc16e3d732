#include "core/placement/node_matching.hpp"
#include "core/placement/plugins/plugins.hpp"

namespace troupe {
namespace {

class TaintToleration final : public Plugin {
 public:
  void filter(const CycleState& state, FilterResult& result) const override {
    if (state.nodes().index().taints().empty()) return;
    result.reject(nodes_repelling(state.nodes(), state.constraints().tolerations), "node(s) had untolerated taint(s)",
                  Resolvable::no);
  }

  ChangeKinds retry_on() const override { return change::node_retainted; }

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
};

}  // namespace

PluginPointer make_taint_toleration() { return std::make_unique<TaintToleration>(); }

}  // namespace troupe

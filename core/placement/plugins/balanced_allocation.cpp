#include "core/placement/plugin.hpp"
#include "core/placement/plugins/scored_resources.hpp"

namespace troupe {
namespace {

class BalancedAllocation final : public Plugin {
 public:
  explicit BalancedAllocation(const Setting& args) {
    for (const auto& [name, weight] : read_scored_resources(args["resources"], 1)) {
      if (std::ranges::count(resources_, name) > 0)
        args["resources"].items()[resources_.size()]["name"].fail(cat(in_quotes(name), " is listed twice"));
      resources_.push_back(name);
    }
  }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    const auto terms = terms_for(state);
    if (terms.empty()) return;
    const auto values = scores.vary(feasible);
    feasible.for_each([&](NodeId node) { values[node] = balance_score(terms, node, is_relative(state)); });
  }

  bool gives_way_to_packing(const CycleState&) const override { return true; }

  bool plan_score(const CycleState& state, std::int64_t weight, ScanPlan& plan) const override {
    plan.balance = terms_for(state);
    plan.is_balance_relative = is_relative(state);
    plan.balance_weight = plan.balance.empty() ? 0 : weight;
    return true;
  }

 private:
  static bool is_relative(const CycleState& state) { return state.store().access().kubernetes_version >= 36; }

  /// None if the pod asks for none of the resources.
  std::vector<ScanTerm> terms_for(const CycleState& state) const {
    std::vector<ScanTerm> terms;
    terms.reserve(resources_.size());
    for (const auto& name : resources_) {
      const auto ask = state.pod.demand->requests.get(name);
      if (is_scored(name, ask)) terms.push_back({state.nodes().resources().column(name), ask});
    }
    if (std::ranges::all_of(terms, [](const ScanTerm& term) { return term.ask == 0; })) terms.clear();
    return terms;
  }

  std::vector<std::string> resources_;
};

}  // namespace

PluginInfo balanced_allocation_plugin() {
  return {.name = "NodeResourcesBalancedAllocation",
          .points = {Point::pre_score, Point::score},
          .args = {"resources"},
          .make = make_plugin<BalancedAllocation>};
}

}  // namespace troupe

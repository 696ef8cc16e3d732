#include "core/placement/plugins/plugins.hpp"
#include "core/placement/plugins/scored_resources.hpp"

namespace troupe {
namespace {

class BalancedAllocation final : public Plugin {
 public:
  explicit BalancedAllocation(std::vector<std::string> resources) : resources_{std::move(resources)} {}

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    const auto terms = terms_for(state);
    if (terms.empty()) return;
    const auto values = scores.vary(feasible);
    feasible.for_each([&](NodeId node) { values[node] = balance_score(terms, node); });
  }

  bool plan_score(const CycleState& state, std::int64_t weight, ScanPlan& plan) const override {
    plan.balance = terms_for(state);
    plan.balance_weight = plan.balance.empty() ? 0 : weight;
    return true;
  }

 private:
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

PluginPointer make_balanced_allocation(std::vector<std::string> resources) {
  return std::make_unique<BalancedAllocation>(std::move(resources));
}

}  // namespace troupe

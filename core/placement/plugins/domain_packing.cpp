#include <cmath>

#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

/// How much of the resources that the pod requests would be in use in the domain, from 0 to 1.
double fullness_of(const DomainTree& tree, DomainId domain, std::span<const ScanTerm> terms) {
  double sum = 0;
  for (const auto& term : terms) {
    auto used = static_cast<double>(term.ask);
    double allocatable = 0;
    for (const auto node : tree.below(domain, 0)) {
      used += static_cast<double>(term.column.used[tree.row_of(node)]);
      allocatable += static_cast<double>(term.column.allocatable[tree.row_of(node)]);
    }
    sum += std::min(1.0, used / std::max(1.0, allocatable));
  }
  return sum / static_cast<double>(terms.size());
}

/// Sends pods to the fullest domains of the network, so that others stay whole for gangs.
class DomainPacking final : public Plugin {
 public:
  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    const auto tree = state.ledger.networks().first();
    std::vector<ScanTerm> terms;
    for (const auto& [name, ask] : state.pod.demand->requests)
      terms.emplace_back(state.nodes().resources().column(name), ask);
    if (terms.empty() || tree->top() == 1) return;

    const auto values = scores.vary(feasible);
    for (int tier = 1; tier < tree->top(); ++tier) {
      for (const auto domain : tree->below(tree->root(), tier)) {
        // A node outside breaks up no domain. Each tier counts half as much as the one below it.
        const auto fullness = tree->is_outside(domain) ? 1 : fullness_of(*tree, domain, terms);
        for (const auto node : tree->below(domain, 0))
          values[tree->row_of(node)] += static_cast<std::int64_t>(std::ldexp(fullness, 30 - tier));
      }
    }
    scores.normalise(feasible, Scores::Better::higher);
  }
};

}  // namespace

PluginInfo domain_packing_plugin() {
  return {.name = "DomainPacking", .points = {Point::score}, .is_default = false, .make = make_plugin<DomainPacking>};
}

}  // namespace troupe

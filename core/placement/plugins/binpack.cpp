#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

/// Volcano's binpack. Its weight is an argument, so that the score is rounded only once.
class Binpack final : public Plugin {
 public:
  explicit Binpack(const Setting& args) : weight_{args["weight"].integer(1, 0, 1'000'000)} {
    for (const auto& name : args["resources"].keys()) weights_[name] = args["resources"][name].integer(1, 0, 1'000'000);
    weights_.fill_from({{std::string{resource::cpu}, 1}, {std::string{resource::memory}, 1}});
  }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    std::vector<ScanTerm> terms;
    double weights = 0;
    for (const auto& [name, ask] : state.pod.demand->requests) {
      if (weights_.get(name) > 0)
        weights += terms.emplace_back(state.nodes().resources().column(name), ask, weights_.get(name)).weight;
    }
    if (terms.empty()) {
      scores.fill(0);
      return;
    }
    const auto values = scores.vary(feasible);
    feasible.for_each([&](NodeId node) {
      double sum = 0;
      for (const auto& [column, ask, weight, name] : terms) {
        const auto used = static_cast<double>(column.used[node]) + static_cast<double>(ask);
        sum += static_cast<double>(weight) *
               std::min(1.0, used / static_cast<double>(std::max<std::int64_t>(1, column.allocatable[node])));
      }
      values[node] = static_cast<std::int64_t>(sum * max_score * weight_ / weights);
    });
  }

 private:
  std::int32_t weight_;
  FlatMap<std::int32_t> weights_;
};

}  // namespace

PluginInfo binpack_plugin() {
  return {.name = "Binpack",
          .points = {Point::score},
          .is_default = false,
          .args = {"weight", "resources"},
          .make = make_plugin<Binpack>};
}

}  // namespace troupe

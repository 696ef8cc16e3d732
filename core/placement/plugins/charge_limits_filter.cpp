#include "core/placement/charge_limits.hpp"
#include "core/placement/node_matching.hpp"
#include "core/placement/pod_claims.hpp"

namespace troupe {
namespace {

/// Keeps a pod off the nodes whose devices or GPU model would cost more than its Queue or quota has left.
class ChargeLimitsFilter final : public Plugin {
 public:
  void filter(const CycleState& state, FilterResult& result) const override {
    if (!state.pod.demand->charges || result.remaining().empty()) return;
    const ChargeLimits limits{state};
    if (!limits.can_choose()) return;
    const PodClaims claims{state};
    const auto dearest = claims.dearest_charge();
    for (const auto& [labels, nodes] : by_model(state, dearest, result.remaining())) {
      auto charge = dearest;
      state.ledger.gpu_models().add_own(labels, charge);
      // Nominees and an earlier choice can lead to other devices than those of the known fits.
      const bool is_known = !claims.needs_devices() || (!state.chosen && state.nodes().nominated().empty());
      std::string reason = limits.refusal_of(charge);
      if (reason.empty() && is_known) continue;
      const auto is_within = [&](const Amounts& each) {
        if (reason.empty()) reason = limits.refusal_of(each);
        return limits.refusal_of(each).empty();
      };
      const auto doubtful =
          reason.empty() && !state.chosen ? nodes & state.nodes().existing(state.nodes().nominated()) : nodes;
      const auto over = !has_claims(state.pod) ? nodes : claims.fitting(doubtful).where([&](NodeId row) {
        return !claims.fits_within(is_within, row);
      });
      result.reject(over, reason, Resolvable::by_eviction);
    }
  }

  bool minds(const CycleState& state, const Pod& other) const override {
    const auto& charges = state.pod.demand->charges;
    return charges && other.demand->charges && (has_claims(state.pod) || charges->least != charges->wanted);
  }

 private:
  /// The nodes, by their labels for the models of what the pod is charged for.
  static std::vector<std::pair<Labels, NodeSet>> by_model(const CycleState& state, const Amounts& charge,
                                                          const NodeSet& all) {
    std::vector<std::pair<Labels, NodeSet>> groups{{{}, all}};
    for (const auto& [resource, models] : state.ledger.gpu_models().models()) {
      if (!charge.contains(resource)) continue;
      const auto label = GpuModels::label_of(resource);
      for (auto& [labels, rest] : std::exchange(groups, {})) {
        for (const auto& model : models) {
          auto nodes = rest & nodes_matching(state.nodes(), Requirement{label, Operator::in, {model}});
          rest -= nodes;
          if (!nodes.empty()) groups.emplace_back(labels, std::move(nodes)).first[label] = model;
        }
        if (!rest.empty()) groups.emplace_back(labels, rest);
      }
    }
    return groups;
  }
};

}  // namespace

PluginInfo charge_limits_plugin() {
  return {.name = "ChargeLimits",
          .retry_on = change::pod_left | change::pod_leaving | change::queues | change::quotas | change::devices |
                      change::of_nodes,
          .is_cluster_wide = true,
          .reads_labels = true,
          .make = make_plugin<ChargeLimitsFilter>};
}

}  // namespace troupe

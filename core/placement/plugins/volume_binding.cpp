#include "core/placement/plugins/plugins.hpp"
#include "core/placement/volume_matching.hpp"

namespace troupe {
namespace {

class VolumeBinding final : public Plugin {
 public:
  void pre_filter(const CycleState& state, FilterResult& result) const override {
    if (state.constraints().claims.empty()) return;
    const auto is_ready = [&](const Claim* claim) { return claim->is_bound() || is_delayed(*claim, state.store()); };
    if (const auto fault = fault_in_claims(state)) {
      result.hold_pod(*fault);
    } else if (!std::ranges::all_of(claims_of(state), is_ready)) {
      result.refuse_pod("pod has unbound immediate PersistentVolumeClaims");
    }
  }

  void filter(const CycleState& state, FilterResult& result) const override {
    if (state.constraints().claims.empty()) return;
    auto out_of_reach = state.nodes().none();
    auto volume_missing = state.nodes().none();
    for (const auto* claim : claims_of(state)) {
      if (!claim->is_bound()) continue;
      auto undecided = result.remaining() - out_of_reach - volume_missing;
      const auto* volume = state.store().find<Volume>(claim->volume);
      if (volume) undecided -= nodes_reaching(*volume, state.ledger);
      (volume ? out_of_reach : volume_missing) |= undecided;
    }
    const auto delayed = match_delayed_claims(state, result.remaining());
    const std::array<std::pair<const NodeSet*, std::string_view>, 4> faults{{
        {&out_of_reach, "node(s) didn't match PersistentVolume's node affinity"},
        {&delayed.unmatched, "node(s) didn't find available persistent volumes to bind"},
        {&delayed.short_of_space, "node(s) did not have enough free storage"},
        {&volume_missing, "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)"},
    }};
    for (const auto& [nodes, reason] : faults) result.note(*nodes, reason, Resolvable::no);
    for (const auto& [nodes, reason] : faults) result.drop(*nodes);
  }

  ChangeKinds retry_on() const override { return change::storage | change::node_relabelled; }
  bool is_cluster_wide() const override { return true; }
};

}  // namespace

PluginPointer make_volume_binding() { return std::make_unique<VolumeBinding>(); }

}  // namespace troupe

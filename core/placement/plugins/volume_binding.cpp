#include <cmath>

#include "core/placement/plugin.hpp"
#include "core/placement/plugins/shape.hpp"
#include "core/placement/volume_matching.hpp"

namespace troupe {
namespace {

class VolumeBinding final : public Plugin {
 public:
  explicit VolumeBinding(const Setting& args)
      : timeout_{std::chrono::seconds{args["bindTimeoutSeconds"].integer(600, 0)}},
        has_shape_{!args["shape"].items().empty()} {
    for (std::size_t use = 0; use < shape_.size(); ++use) shape_.at(use) = static_cast<double>(max_score - use);
    if (has_shape_) shape_ = read_shape(args["shape"]);
  }

  bool skips(const CycleState& state) const override { return state.constraints().claims.empty(); }

  void pre_filter(const CycleState& state, FilterResult& result) const override {
    if (skips(state)) return;
    const auto is_ready = [&](const Claim* claim) { return claim->is_bound() || is_delayed(*claim, state.store()); };
    if (const auto fault = fault_in_claims(state)) {
      result.hold_pod(*fault);
    } else if (!std::ranges::all_of(claims_of(state), is_ready)) {
      result.refuse_pod("pod has unbound immediate PersistentVolumeClaims");
    }
  }

  void filter(const CycleState& state, FilterResult& result) const override {
    if (skips(state)) return;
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

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    if (skips(state)) return;
    // Before 1.37 the smallest volume that will do is as good as any other.
    const bool scores_existing = has_shape_ || state.store().access().kubernetes_version >= 37;
    const auto uses = storage_use_on(state, feasible, scores_existing);
    if (uses.empty()) return;
    const auto values = scores.vary(feasible);
    for (const auto& [node, classes] : uses) {
      double sum = 0;
      for (const auto& [name, use] : classes)
        sum += shape_.at(use.requested >= use.capacity ? 100
                                                       : static_cast<std::size_t>(use.requested * 100 / use.capacity));
      values[node] = std::llround(sum / static_cast<double>(classes.size()));
    }
  }

  void reserve(const CycleState& state, NodeId node, Assignment& assignment) const override {
    if (skips(state)) return;
    assignment.volumes = match_delayed_claims(state, state.nodes().only(node)).choices;
    assignment.pre_bind_timeout = std::max(assignment.pre_bind_timeout, timeout_);
  }

 private:
  Duration timeout_;
  bool has_shape_;
  RatioTable shape_{};
};

}  // namespace

PluginInfo volume_binding_plugin() {
  return {.name = "VolumeBinding",
          .points = {Point::pre_filter, Point::filter, Point::pre_score, Point::score, Point::reserve, Point::pre_bind},
          .args = {"bindTimeoutSeconds", "shape"},
          .retry_on = change::storage | change::node_relabelled,
          .is_cluster_wide = true,
          .make = make_plugin<VolumeBinding>};
}

}  // namespace troupe

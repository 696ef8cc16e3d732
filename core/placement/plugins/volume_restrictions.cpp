#include "core/placement/plugin.hpp"
#include "core/placement/volume_matching.hpp"

namespace troupe {
namespace {

class VolumeRestrictions final : public Plugin {
 public:
  bool skips(const CycleState& state) const override { return !state.constraints().has_volumes(); }

  void pre_filter(const CycleState& state, FilterResult& result) const override {
    if (const auto fault = fault_in_claims(state)) result.hold_pod(*fault);
  }

  void filter(const CycleState& state, FilterResult& result) const override {
    if (std::ranges::any_of(state.constraints().disks, &InlineDisk::exclusive))
      result.reject(nodes_with_its_disks(state, result.remaining()), "node(s) had no available disk",
                    Resolvable::by_eviction);
    const auto exclusive = exclusive_claims(state);
    if (exclusive.empty()) return;
    const bool in_use = std::ranges::any_of(
        exclusive, [&](const std::string& claim) { return state.ledger.volumes().is_in_use(claim); });
    result.reject(
        in_use ? state.nodes().all()
               : state.where_a_nominee(result.remaining(),
                                       [&](const Pod& nominee, NodeId) { return minds(state, nominee); }),
        "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by "
        "another pod",
        Resolvable::by_eviction);
  }

  bool minds(const CycleState& state, const Pod& other) const override {
    if (disks_conflict(state.pod, other)) return true;
    if (state.constraints().claims.empty()) return false;
    return std::ranges::any_of(other.constraints->claims, [&](const ClaimUse& use) {
      return std::ranges::count(exclusive_claims(state), other.claim_key(use)) > 0;
    });
  }

 private:
  static bool disks_conflict(const Pod& a, const Pod& b) {
    const auto& wanted = a.constraints->disks;
    return std::ranges::find_first_of(wanted, b.constraints->disks, &InlineDisk::conflicts_with) != wanted.end();
  }

  static NodeSet nodes_with_its_disks(const CycleState& state, const NodeSet& nodes) {
    const auto conflicts = [&](const Pod* other) { return disks_conflict(state.pod, *other); };
    auto taken = state.where_a_nominee(nodes, [&](const Pod& nominee, NodeId) { return conflicts(&nominee); });
    taken |= nodes.where([&](NodeId node) {
      return state.ledger.volumes().volume_uses_on(node) > 0 &&
             std::ranges::any_of(state.nodes().pods_on(node), conflicts);
    });
    return taken;
  }

  static std::vector<std::string> exclusive_claims(const CycleState& state) {
    std::vector<std::string> keys;
    for (const auto* claim : claims_of(state)) {
      if ((claim->terms.modes & access::read_write_once_pod) != 0) keys.push_back(claim->full_name());
    }
    return keys;
  }
};

}  // namespace

PluginInfo volume_restrictions_plugin() {
  return {.name = "VolumeRestrictions",
          .points = {Point::pre_filter, Point::filter},
          .retry_on = change::storage | change::pod_left,
          .is_cluster_wide = true,
          .make = make_plugin<VolumeRestrictions>};
}

}  // namespace troupe

#include "core/placement/plugin.hpp"
#include "core/placement/volume_matching.hpp"

namespace troupe {
namespace {

/// By driver, the distinct volumes: each is its handle or, if it has none yet, its claim.
using VolumesByDriver = std::map<std::string_view, std::set<std::pair<std::string_view, const Claim*>>>;

void add_volumes_of(const Pod& pod, const ObjectStore& store, VolumesByDriver& volumes) {
  for (const auto& disk : pod.constraints->disks) {
    if (!disk.driver.empty()) volumes[disk.driver].emplace(disk.id, nullptr);
  }
  for (const auto& use : pod.constraints->claims) {
    const auto* claim = store.find<Claim>(pod.claim_key(use));
    if (!claim) continue;
    if (const auto* volume = store.find<Volume>(claim->volume)) {
      if (!volume->driver.empty()) volumes[volume->driver].emplace(volume->handle, nullptr);
    } else if (const auto* storage_class = store.find<StorageClass>(claim->terms.storage_class)) {
      volumes[storage_class->driver].emplace("", claim);
    }
  }
}

VolumesByDriver volumes_on(const CycleState& state, NodeId node) {
  VolumesByDriver volumes;
  const auto add = [&](const Pod& pod) { add_volumes_of(pod, state.store(), volumes); };
  for (const auto* pod : state.nodes().pods_on(node)) add(*pod);
  state.for_each_nominee_on(node, add);
  for (const auto* attachment : state.ledger.volumes().attachments_on(state.nodes().name(node))) {
    const auto* volume = state.store().find<Volume>(attachment->volume);
    if (volume && !volume->driver.empty()) volumes[attachment->driver].emplace(volume->handle, nullptr);
  }
  return volumes;
}

bool exceeds_limit(const CycleState& state, const VolumesByDriver& wanted, NodeId node) {
  const auto& name = state.nodes().name(node);
  const auto* csi_node = state.store().find<CsiNode>(name);
  if (!csi_node) return false;
  const auto& usage = state.ledger.volumes();
  auto at_most = usage.volume_uses_on(node) + usage.attachments_on(name).size();
  state.for_each_nominee_on(node, [&](const Pod& nominee) {
    at_most += nominee.constraints->claims.size() + nominee.constraints->disks.size();
  });
  return std::ranges::any_of(wanted, [&](const auto& entry) {
    const auto& [driver, volumes] = entry;
    const auto* limit = csi_node->limits.find(driver);
    // The upper bound avoids walking the pods of most nodes.
    if (!limit || std::cmp_less_equal(at_most + volumes.size(), *limit)) return false;
    auto attached = std::move(volumes_on(state, node)[driver]);
    const auto before = attached.size();
    attached.insert(volumes.begin(), volumes.end());
    return attached.size() > before && std::cmp_greater(attached.size(), *limit);
  });
}

class NodeVolumeLimits final : public Plugin {
 public:
  bool skips(const CycleState& state) const override { return !state.constraints().has_volumes(); }

  void filter(const CycleState& state, FilterResult& result) const override {
    VolumesByDriver wanted;
    add_volumes_of(state.pod, state.store(), wanted);
    if (wanted.empty()) return;
    constexpr auto counted_from = bit_of(Kind::csi_node) | bit_of(Kind::volume_attachment) | bit_of(Kind::claim) |
                                  bit_of(Kind::volume) | bit_of(Kind::storage_class);
    if (const auto unlisted = state.store().hold_for(counted_from)) result.hold_pod(*unlisted);
    for (const auto& [name, volumes] : wanted) {
      const auto* driver = state.store().find<CsiDriver>(std::string{name});
      if (!driver || !driver->must_be_on_node) continue;
      const auto has_driver = [&](NodeId node) {
        const auto* csi_node = state.store().find<CsiNode>(state.nodes().name(node));
        return csi_node && csi_node->topology_keys.contains(driver->name);
      };
      result.keep_only(result.remaining().where(has_driver),
                       cat(driver->name, " CSI driver is not installed on the node"), Resolvable::no);
    }
    result.reject(result.remaining().where([&](NodeId node) { return exceeds_limit(state, wanted, node); }),
                  "node(s) exceed max volume count", Resolvable::by_eviction);
  }

  bool minds(const CycleState& state, const Pod& other) const override {
    return state.constraints().has_volumes() && other.constraints->has_volumes();
  }
};

}  // namespace

PluginInfo node_volume_limits_plugin() {
  return {.name = "NodeVolumeLimits",
          .points = {Point::pre_filter, Point::filter},
          // A newly placed pod may attach the very volume that the pending one needs.
          .retry_on = change::storage | change::pod_left | change::pod_placed,
          .is_cluster_wide = true,
          .make = make_plugin<NodeVolumeLimits>};
}

}  // namespace troupe

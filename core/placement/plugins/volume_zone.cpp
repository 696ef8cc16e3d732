#include <absl/strings/str_split.h>

#include "core/placement/node_matching.hpp"
#include "core/placement/plugin.hpp"
#include "core/placement/volume_matching.hpp"

namespace troupe {
namespace {

struct ZoneKey {
  const char* key;
  /// The label to read instead on a node that lacks `key`.
  const char* successor;
};

constexpr std::array zone_keys{ZoneKey{"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
                               ZoneKey{"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
                               ZoneKey{"topology.kubernetes.io/zone", "topology.kubernetes.io/zone"},
                               ZoneKey{"topology.kubernetes.io/region", "topology.kubernetes.io/region"}};

class VolumeZone final : public Plugin {
 public:
  bool skips(const CycleState& state) const override { return state.constraints().claims.empty(); }

  void pre_filter(const CycleState& state, FilterResult& result) const override {
    for (const auto* claim : claims_of(state)) {
      if (claim->volume.empty() || state.store().find<Volume>(claim->volume)) continue;
      result.refuse_pod(cat("persistentvolume \"", claim->volume, "\" not found"));
    }
  }

  void filter(const CycleState& state, FilterResult& result) const override {
    for (const auto* claim : claims_of(state)) {
      const auto* volume = state.store().find<Volume>(claim->volume);
      if (!volume) continue;
      for (const auto& zone_key : zone_keys) {
        if (const auto* listed = volume->labels.find(zone_key.key))
          keep_zones(state.nodes(), zone_key, *listed, result);
      }
    }
  }

 private:
  static void keep_zones(const NodeTable& nodes, const ZoneKey& zone_key, const std::string& listed,
                         FilterResult& result) {
    const std::vector<std::string> zones = absl::StrSplit(listed, "__");
    if (std::ranges::count(zones, "") > 0) return;
    auto allowed = nodes.all();
    for (const auto& each : zone_keys) allowed -= nodes.topology(each.key).nodes;
    allowed |= nodes_matching(nodes, {zone_key.key, Operator::in, zones});
    allowed |= nodes_matching(nodes, {zone_key.successor, Operator::in, zones}) - nodes.topology(zone_key.key).nodes;
    result.keep_only(allowed, "node(s) had no available volume zone", Resolvable::no);
  }
};

}  // namespace

PluginInfo volume_zone_plugin() {
  return {.name = "VolumeZone",
          .points = {Point::pre_filter, Point::filter},
          .retry_on = change::storage | change::node_relabelled,
          .is_cluster_wide = true,
          .make = make_plugin<VolumeZone>};
}

}  // namespace troupe

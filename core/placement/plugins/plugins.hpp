#pragma once

#include "core/placement/plugin.hpp"

namespace troupe {

using PluginPointer = std::unique_ptr<const Plugin>;

/// Null for a plugin that neither filters nor scores.
PluginPointer make_plugin(PluginId id, const PluginArgs& args);

PluginPointer make_node_unschedulable();
PluginPointer make_node_name();
PluginPointer make_taint_toleration();
PluginPointer make_node_affinity(NodeAffinity added);
PluginPointer make_node_ports();
PluginPointer make_node_resources_fit(FitArgs args);
PluginPointer make_balanced_allocation(std::vector<std::string> resources);
PluginPointer make_image_locality();
PluginPointer make_volume_restrictions();
PluginPointer make_node_volume_limits();
PluginPointer make_volume_binding();
PluginPointer make_volume_zone();
PluginPointer make_pod_topology_spread(SpreadArgs args);
PluginPointer make_inter_pod_affinity(PodAffinityArgs args);
PluginPointer make_extender();
PluginPointer make_elastic_quota();
PluginPointer make_unsupported_features();

}  // namespace troupe

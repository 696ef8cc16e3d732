#include "core/placement/plugins/plugins.hpp"

namespace troupe {

PluginPointer make_plugin(PluginId id, const PluginArgs& args) {
  switch (id) {
    case PluginId::node_unschedulable:
      return make_node_unschedulable();
    case PluginId::node_name:
      return make_node_name();
    case PluginId::taint_toleration:
      return make_taint_toleration();
    case PluginId::node_affinity:
      return make_node_affinity(args.added_affinity);
    case PluginId::node_ports:
      return make_node_ports();
    case PluginId::node_resources_fit:
      return make_node_resources_fit(args.fit);
    case PluginId::balanced_allocation:
      return make_balanced_allocation(args.balanced_resources);
    case PluginId::image_locality:
      return make_image_locality();
    case PluginId::volume_restrictions:
      return make_volume_restrictions();
    case PluginId::node_volume_limits:
      return make_node_volume_limits();
    case PluginId::volume_binding:
      return make_volume_binding();
    case PluginId::volume_zone:
      return make_volume_zone();
    case PluginId::pod_topology_spread:
      return make_pod_topology_spread(args.spread);
    case PluginId::inter_pod_affinity:
      return make_inter_pod_affinity(args.pod_affinity);
    case PluginId::extender:
      return make_extender();
    default:
      return nullptr;
  }
}

}  // namespace troupe

#include "core/config/plugin_catalog.hpp"

#include <array>

namespace troupe {
namespace {

template <class... Points>
constexpr unsigned at(Points... points) {
  return ((1U << static_cast<unsigned>(points)) | ...);
}

constexpr unsigned filters = at(Point::pre_filter, Point::filter);
constexpr unsigned scores = at(Point::pre_score, Point::score);
constexpr unsigned claims = at(Point::reserve, Point::pre_bind);

constexpr auto store = std::to_array<PluginInfo>({
    {PluginId::scheduling_gates, "SchedulingGates", at(Point::pre_enqueue)},
    {PluginId::priority_sort, "PrioritySort", at(Point::queue_sort)},
    {PluginId::node_unschedulable, "NodeUnschedulable", at(Point::filter)},
    {PluginId::node_name, "NodeName", at(Point::filter)},
    {PluginId::taint_toleration, "TaintToleration", at(Point::filter) | scores, 3},
    {PluginId::node_affinity, "NodeAffinity", filters | scores, 2},
    {PluginId::node_ports, "NodePorts", filters},
    {PluginId::node_resources_fit, "NodeResourcesFit", filters | scores, 1},
    {PluginId::volume_restrictions, "VolumeRestrictions", filters},
    {PluginId::node_volume_limits, "NodeVolumeLimits", filters},
    {PluginId::volume_binding, "VolumeBinding", filters | scores | claims},
    {PluginId::volume_zone, "VolumeZone", filters},
    {PluginId::pod_topology_spread, "PodTopologySpread", filters | scores, 2},
    {PluginId::inter_pod_affinity, "InterPodAffinity", filters | scores, 2},
    {PluginId::dynamic_resources, "DynamicResources", at(Point::pre_enqueue, Point::post_filter) | filters | claims},
    {PluginId::default_preemption, "DefaultPreemption", at(Point::pre_enqueue, Point::post_filter)},
    {PluginId::balanced_allocation, "NodeResourcesBalancedAllocation", scores, 1},
    {PluginId::image_locality, "ImageLocality", at(Point::score), 1},
    {PluginId::default_binder, "DefaultBinder", at(Point::bind)},
    {PluginId::elastic_quota, "ElasticQuota", 0},
    {PluginId::extender, "Extender", 0},
    {PluginId::unsupported, "UnsupportedFeatures", 0},
});

}  // namespace

std::span<const PluginInfo> plugin_catalog() { return store; }

const PluginInfo& plugin_info(PluginId id) { return store.at(static_cast<std::size_t>(id)); }

std::optional<PluginId> find_plugin(std::string_view name) {
  for (const auto& plugin : store) {
    if (plugin.name == name && plugin.points != 0) return plugin.id;
  }
  return std::nullopt;
}

std::string_view name_of(Point point) {
  constexpr std::array<std::string_view, point_count> names{"preEnqueue", "queueSort", "preFilter", "filter",
                                                            "postFilter", "preScore",  "score",     "reserve",
                                                            "permit",     "preBind",   "bind",      "postBind"};
  return names.at(static_cast<std::size_t>(point));
}

}  // namespace troupe

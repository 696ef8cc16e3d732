#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace troupe {

/// kube-scheduler's plugins, in the order of its default profile.
enum class PluginId : std::uint8_t {
  scheduling_gates,
  priority_sort,
  node_unschedulable,
  node_name,
  taint_toleration,
  node_affinity,
  node_ports,
  node_resources_fit,
  volume_restrictions,
  node_volume_limits,
  volume_binding,
  volume_zone,
  pod_topology_spread,
  inter_pod_affinity,
  dynamic_resources,
  default_preemption,
  balanced_allocation,
  image_locality,
  default_binder,
  /// Every profile runs it, whatever its plugin sets say.
  elastic_quota,
  /// No config names it. It stands for the verdicts and scores of HTTP extenders.
  extender,
  /// Every profile runs it first. It holds pods that ask for something that troupe lacks.
  unsupported,
};

/// One bit for each PluginId.
using PluginSet = std::uint32_t;

constexpr PluginSet bit_of(PluginId id) { return PluginSet{1} << static_cast<unsigned>(id); }

/// The filters that read a pod's own labels, annotations or owner.
inline constexpr PluginSet label_readers = bit_of(PluginId::inter_pod_affinity) |
                                           bit_of(PluginId::pod_topology_spread) | bit_of(PluginId::elastic_quota) |
                                           bit_of(PluginId::unsupported);

/// The extension points of a profile.
enum class Point : std::uint8_t {
  pre_enqueue,
  queue_sort,
  pre_filter,
  filter,
  post_filter,
  pre_score,
  score,
  reserve,
  permit,
  pre_bind,
  bind,
  post_bind,
};

inline constexpr std::size_t point_count = static_cast<std::size_t>(Point::post_bind) + 1;

struct PluginInfo {
  PluginId id;
  std::string_view name;
  /// One bit for each Point.
  unsigned points;
  std::int32_t default_weight = 0;

  bool serves(Point point) const { return (points >> static_cast<unsigned>(point) & 1U) != 0; }
};

std::span<const PluginInfo> plugin_catalog();
const PluginInfo& plugin_info(PluginId id);
std::optional<PluginId> find_plugin(std::string_view name);
/// As a config file spells it.
std::string_view name_of(Point point);

}  // namespace troupe

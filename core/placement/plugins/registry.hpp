#pragma once

#include <memory>
#include <span>

#include "core/config/extenders.hpp"
#include "core/config/extension_points.hpp"
#include "core/config/setting.hpp"
#include "core/ledger/changes.hpp"

namespace troupe {

class Plugin;

enum class PluginId : std::uint8_t {
#define TROUPE_PLUGIN(name) name,
#include "core/placement/plugins/plugins.inc"
};

/// How big a change to a node it takes to pass a filter. `explain` suggests the node with the least sum.
enum class FixCost : std::uint8_t { resources = 0, uncordon = 1, move_pod = 2, taint = 3, label = 4, unknown = 20 };

/// All that the rest of troupe knows of a plugin without running it.
struct PluginInfo {
  std::string_view name;
  std::vector<Point> points;
  std::int32_t default_weight = 1;
  bool is_default = true;
  /// The keys that its `args` may have.
  std::vector<std::string_view> args;
  /// The changes after which a node that it rejected may pass. A new node always may.
  ChangeKinds retry_on = 0;
  /// A change to another node, or to some other object, can alter its result for a node.
  bool is_cluster_wide = false;
  /// Its filter reads the pod's own labels, annotations or owner.
  bool reads_labels = false;
  FixCost fix_cost = FixCost::unknown;
  /// Throws FieldError for bad args. Null if its work is done elsewhere.
  std::unique_ptr<const Plugin> (*make)(const Setting& args, std::span<const ExtenderConfig>) = nullptr;
  /// The registry fills this in.
  PluginId id{};

  bool serves(Point point) const { return std::ranges::count(points, point) > 0; }
};

/// A `make` for a plugin whose constructor takes both of its parameters, the first, or none.
template <class T>
std::unique_ptr<const Plugin> make_plugin(const Setting& args, std::span<const ExtenderConfig> extenders) {
  if constexpr (std::is_constructible_v<T, const Setting&, decltype(extenders)>) {
    return std::make_unique<T>(args, extenders);
  } else if constexpr (std::is_constructible_v<T, const Setting&>) {
    return std::make_unique<T>(args);
  } else {
    return std::make_unique<T>();
  }
}

#define TROUPE_PLUGIN(name) PluginInfo name##_plugin();
#include "core/placement/plugins/plugins.inc"

std::span<const PluginInfo> plugin_catalog();
inline const PluginInfo& plugin_info(PluginId id) { return plugin_catalog()[static_cast<std::size_t>(id)]; }

/// The plugins for which `holds` is true.
template <class Predicate>
PluginSet plugins_where(Predicate holds) {
  PluginSet plugins = 0;
  for (const auto& info : plugin_catalog()) plugins |= std::invoke(holds, info) ? bit_of(info.id) : 0;
  return plugins;
}

inline PluginSet label_readers() {
  static const auto readers = plugins_where(&PluginInfo::reads_labels);
  return readers;
}

}  // namespace troupe

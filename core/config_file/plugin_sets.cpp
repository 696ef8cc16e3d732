#include "core/config_file/plugin_sets.hpp"

#include "core/config/quota_args.hpp"

namespace troupe {
namespace {

using PluginList = std::vector<WeightedPlugin>;

struct Selection {
  PluginList enabled;
  PluginSet disabled = 0;
  bool disables_all = false;
  bool has_built_in = false;

  bool disables(PluginId id) const { return disables_all || (disabled & bit_of(id)) != 0; }
};

/// troupe does the work of these whether or not a profile names them.
bool is_built_in(std::string_view name) {
  constexpr auto names =
      std::to_array<std::string_view>({quota_plugin_name, "Coscheduling", "GangScheduling",
                                       "TopologyPlacementGenerator", "PodGroupPodsCount", "DeferredPodScheduling"});
  return std::ranges::count(names, name) > 0;
}

/// For whole PodGroups, which troupe plans in its own way.
constexpr std::array group_points{"placementGenerate", "placementScore", "podGroupPostFilter"};

const WeightedPlugin* find_in(const PluginList& plugins, PluginId id) {
  const auto found = std::ranges::find(plugins, id, &WeightedPlugin::id);
  return found == plugins.end() ? nullptr : &*found;
}

/// `point` is absent for multiPoint.
Selection read_selection(const Setting& set, std::optional<Point> point) {
  set.allow_only({"enabled", "disabled"});
  Selection selection;
  for (const auto& entry : set["enabled"].items()) {
    entry.allow_only({"name", "weight"});
    const auto name = entry["name"];
    if (is_built_in(name.text())) {
      selection.has_built_in = true;
      continue;
    }
    const auto* plugin = find_plugin(name.text());
    if (!plugin) name.fail(cat("there is no plugin ", in_quotes(name.text())));
    if (point && !plugin->serves(*point)) name.fail(cat(name.text(), " does not serve ", name_of(*point)));
    if (find_in(selection.enabled, plugin->id)) name.fail(cat(name.text(), " is enabled twice"));
    selection.enabled.push_back({plugin->id, std::max(1, entry["weight"].integer(0, 0))});
  }
  for (const auto& entry : set["disabled"].items()) {
    entry.allow_only({"name", "weight"});
    selection.disables_all |= entry["name"].text() == "*";
    if (const auto* plugin = find_plugin(entry["name"].text())) selection.disabled |= bit_of(plugin->id);
  }
  return selection;
}

PluginList merge_multi_point(const Selection& selection) {
  PluginList merged;
  for (const auto& plugin : plugin_catalog()) {
    if (selection.disables(plugin.id) || !plugin.is_default) continue;
    const auto* own = find_in(selection.enabled, plugin.id);
    merged.push_back(own ? *own : WeightedPlugin{plugin.id, plugin.default_weight});
  }
  for (const auto& plugin : selection.enabled) {
    if (!find_in(merged, plugin.id)) merged.push_back(plugin);
  }
  return merged;
}

PluginList merge_point(Point point, const Selection& selection, PluginList inherited) {
  std::erase_if(inherited, [&](const WeightedPlugin& plugin) {
    return !plugin_info(plugin.id).serves(point) || selection.disables(plugin.id);
  });
  PluginList merged;
  for (const auto& plugin : selection.enabled) {
    if (find_in(inherited, plugin.id)) merged.push_back(plugin);
  }
  for (const auto& source : {inherited, selection.enabled}) {
    for (const auto& plugin : source) {
      if (!find_in(merged, plugin.id)) merged.push_back(plugin);
    }
  }
  return merged;
}

}  // namespace

const PluginInfo* find_plugin(std::string_view name) {
  const auto found = std::ranges::find(plugin_catalog(), name, &PluginInfo::name);
  return found == plugin_catalog().end() || found->points.empty() ? nullptr : &*found;
}

std::vector<PluginList> resolve_plugin_sets(const Setting& plugins, PluginSet off_by_default) {
  std::vector<std::string_view> keys{"multiPoint"};
  keys.insert(keys.end(), point_names.begin(), point_names.end());
  keys.insert(keys.end(), group_points.begin(), group_points.end());
  plugins.allow_only(keys);
  for (const auto* point : group_points) read_selection(plugins[point], std::nullopt);
  auto everywhere = read_selection(plugins["multiPoint"], std::nullopt);
  everywhere.disabled |= off_by_default;
  const auto multi_point = merge_multi_point(everywhere);
  std::vector<PluginList> resolved;
  for (std::size_t i = 0; i < point_names.size(); ++i) {
    const auto point = static_cast<Point>(i);
    const auto set = plugins[name_of(point)];
    const auto selection = read_selection(set, point);
    resolved.push_back(merge_point(point, selection, multi_point));
    if (!resolved.back().empty()) continue;
    if (point == Point::queue_sort && !selection.has_built_in && !everywhere.has_built_in)
      set.fail("a profile needs one queueSort plugin: enable PrioritySort");
    if (point == Point::bind) set.fail("a profile needs a bind plugin: enable DefaultBinder");
  }
  return resolved;
}

}  // namespace troupe

#pragma once

#include "core/config/config.hpp"
#include "core/placement/plugins/registry.hpp"

namespace troupe {

/// Null unless a config may enable a plugin of that name.
const PluginInfo* find_plugin(std::string_view name);

/// Works out what runs at each Point from a profile's `plugins`, which may be absent.
std::vector<std::vector<WeightedPlugin>> resolve_plugin_sets(const Setting& plugins, PluginSet off_by_default = 0);

}  // namespace troupe

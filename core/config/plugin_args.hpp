#pragma once

#include "core/config/config.hpp"
#include "core/config/setting.hpp"

namespace troupe {

/// Reads a profile's `pluginConfig`, which may be absent.
PluginArgs read_plugin_args(const Setting& plugin_config);

}  // namespace troupe

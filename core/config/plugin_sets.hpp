#pragma once

#include "core/config/config.hpp"
#include "core/config/setting.hpp"

namespace troupe {

/// Works out what runs at each Point from a profile's `plugins`, which may be absent.
std::vector<std::vector<WeightedPlugin>> resolve_plugin_sets(const Setting& plugins);

}  // namespace troupe

#pragma once

#include <string>
#include <string_view>

#include "core/config/config.hpp"

namespace troupe {

/// Reads a KubeSchedulerConfiguration, volcano-scheduler.conf or its ConfigMap, from JSON. The `document` is always the
/// first of these. Throws InputError.
SchedulerConfig parse_any_config(std::string_view json);

}  // namespace troupe

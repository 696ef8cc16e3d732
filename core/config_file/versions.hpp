#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace troupe {

/// Rewrites a KubeSchedulerConfiguration of v1beta2 or v1beta3 as the v1 that means the same, and returns what it had
/// to drop. Throws FieldError for any other version but v1. What is malformed is left for validation to name.
std::vector<std::string> upgrade_to_v1(nlohmann::json& document);

}  // namespace troupe

#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

namespace troupe {

/// Block-style YAML, ending in a line feed. Text that a reader could take for something else is quoted.
std::string to_yaml(const nlohmann::ordered_json& value);

}  // namespace troupe

#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

namespace troupe {

/// Block-style YAML, ending in a line feed. Strings that a parser could take for another type are quoted.
std::string to_yaml(const nlohmann::ordered_json& value);

}  // namespace troupe

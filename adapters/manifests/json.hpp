#pragma once

#include <nlohmann/json.hpp>

namespace troupe {

/// Keeps the order of keys, so that an object comes out as it went in.
using Json = nlohmann::ordered_json;

}  // namespace troupe

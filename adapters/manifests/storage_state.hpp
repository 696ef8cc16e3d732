#pragma once

#include <nlohmann/json.hpp>

#include "core/model/object.hpp"

namespace troupe {

/// Adds to the JSON of a claim or a volume what binding did to it. Other kinds are left alone.
void write_storage_state(nlohmann::ordered_json& json, const Object& current);

/// A claim or a volume that the simulation created, whole.
nlohmann::ordered_json created_storage(const Object& current);

}  // namespace troupe

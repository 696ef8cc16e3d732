#pragma once

#include "adapters/manifests/json.hpp"
#include "core/model/object.hpp"

namespace troupe {

/// Adds to the JSON of a ResourceClaim what became of it. `given` is the claim in the input, or null.
void write_claim_state(Json& json, const ResourceClaim* given, const ResourceClaim& current, WallTime now);

/// Adds to the JSON of a pod the names of the claims that were made for it. `claims` are all that it has.
void write_claim_names(Json& json, const Pod& pod, std::span<const ResourceClaim* const> claims);

}  // namespace troupe

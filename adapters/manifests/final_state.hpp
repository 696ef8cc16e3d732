#pragma once

#include <nlohmann/json_fwd.hpp>

#include "adapters/manifests/scenario.hpp"

namespace troupe {

/// The item as the API server would now return it: its input, its defaults, and what scheduling did to it.
/// `current` is its object after the run, or null for a kind that the scheduler does not follow.
nlohmann::ordered_json final_state(Scenario& scenario, const Scenario::Item& item, const Object* current);

}  // namespace troupe

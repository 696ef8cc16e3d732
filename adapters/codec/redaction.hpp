#pragma once

#include <nlohmann/json.hpp>

namespace troupe {

/// Takes out of an object what may hold a secret and no scheduling reads: environment, commands, probes, volumes'
/// options, and every annotation that is not known to matter.
void redact(nlohmann::ordered_json& object);

/// The same, from and to the text of valid JSON.
std::string redacted(std::string_view object);

}  // namespace troupe

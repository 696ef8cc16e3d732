#pragma once

#include <nlohmann/json.hpp>

namespace troupe {

/// Removes the fields that may hold secrets and that scheduling does not read: env, commands, probes, volume options,
/// and every annotation that is not known to matter.
void redact(nlohmann::ordered_json& object);

/// The same, from and to the text of valid JSON.
std::string redacted(std::string_view object);

}  // namespace troupe

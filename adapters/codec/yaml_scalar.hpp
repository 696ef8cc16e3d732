#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace troupe {

/// The JSON for an unquoted YAML scalar that kubectl reads as null, a boolean or a number. Nothing if it is text.
/// Infinity and not-a-number, which JSON lacks, give an empty string.
std::optional<std::string> resolve_plain_scalar(std::string_view text);

}  // namespace troupe

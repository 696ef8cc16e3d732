#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace troupe {

/// A DNS subdomain, as most objects are named.
bool is_object_name(std::string_view name);

/// A label key or resource name: a name of up to 63 characters, with an optional DNS subdomain prefix and slash.
bool is_qualified_name(std::string_view name);

/// The minor version in `1.36`, `v1.36.2` or `1.36+`.
std::optional<std::int32_t> parse_kubernetes_version(std::string_view text);

}  // namespace troupe

#pragma once

#include <string_view>

namespace troupe {

/// A DNS subdomain, as most objects are named.
bool is_object_name(std::string_view name);

/// A label key or resource name: a name of up to 63 characters, with an optional DNS subdomain prefix and slash.
bool is_qualified_name(std::string_view name);

}  // namespace troupe

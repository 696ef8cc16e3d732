#pragma once

#include <string_view>

namespace troupe {

/// A DNS subdomain, as most objects are named.
bool is_object_name(std::string_view name);

/// A label key or resource name: a short name, after a DNS subdomain and a slash if it has one.
bool is_qualified_name(std::string_view name);

}  // namespace troupe

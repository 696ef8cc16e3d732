#pragma once

#include <string_view>

#include "core/cel/syntax.hpp"

namespace troupe::cel {

/// Takes linear time. Throws a Refusal for a syntax error, or for text that is too long or too deep.
Node parse(std::string_view text);

}  // namespace troupe::cel

#pragma once

#include <string_view>

#include "core/cel/syntax.hpp"

namespace troupe::cel {

/// Readies a parsed tree for evaluation: finds its macros, and what each name refers to. `global` is the one variable
/// that is in scope throughout. Throws a Refusal for a name that is not known.
void resolve(Node& tree, std::string_view global);

}  // namespace troupe::cel

#pragma once

#include "core/cel/syntax.hpp"

namespace troupe::cel {

/// The value of a resolved tree, which may be an error. Throws a Refusal if it passes a limit.
Value evaluate(const Node& tree, Value global);

}  // namespace troupe::cel

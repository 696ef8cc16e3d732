#pragma once

#include "core/cel/limits.hpp"
#include "core/cel/value.hpp"

namespace troupe::cel {

/// Numbers compare across types. Other unlike types are unequal.
bool are_equal(const Value& a, const Value& b, Budget& budget);

bool has_element(const List& list, const Value& wanted, Budget& budget);

/// The int -1, 0 or 1, or an error if `<` is not defined for the two.
Value order_of(const Value& a, const Value& b, Budget& budget);

/// -1, 0 or 1.
inline int sign_of(std::partial_ordering order) { return std::is_lt(order) ? -1 : static_cast<int>(std::is_gt(order)); }

}  // namespace troupe::cel

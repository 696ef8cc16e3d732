#pragma once

#include "core/cel/limits.hpp"
#include "core/cel/value.hpp"

namespace troupe::cel {

// A field is the key of its name. An error in either operand is the result.

/// `operand[key]`. Once the operand is an optional, so is the result.
Value element_at(const Value& operand, const Value& key, Budget& budget);
/// `operand[?key]`.
Value optional_element_at(const Value& operand, const Value& key, Budget& budget);
/// `has(operand.key)`.
Value has_field(const Value& operand, const Value& key, Budget& budget);

}  // namespace troupe::cel

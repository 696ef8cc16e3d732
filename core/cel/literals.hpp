#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/cel/value.hpp"

namespace troupe::cel {

/// Digits and nothing else.
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base = 10);
/// Takes a sign, `inf` and `nan`. A number that is too small is zero, and one that is too large is refused.
std::optional<double> parse_double(std::string_view text);

// Each takes a token that the grammar has matched, and gives an error for one that is out of range or badly escaped.

Value integer_literal(std::string_view token);
Value double_literal(std::string_view token);
/// A string or bytes, with its prefix and quotes.
Value quoted_literal(std::string_view token);

}  // namespace troupe::cel

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/cel/limits.hpp"
#include "core/cel/value.hpp"

namespace troupe::cel {

class Pattern;

/// What a function is given. One pass over the text of its arguments is paid for, and it pays for any more.
struct Call {
  const Value& operator[](std::size_t index) const { return arguments[index]; }
  /// An int that may be left out.
  std::int64_t int_or(std::size_t index, std::int64_t absent) const {
    return index < arguments.size() ? arguments[index].as_int() : absent;
  }

  /// A method's receiver comes first. None is an error.
  std::span<const Value> arguments;
  Budget& budget;
  /// The second argument, if it was compiled ahead.
  const Pattern* pattern = nullptr;
};

enum class Style : std::uint8_t { global, method, either };

struct Overload {
  std::string_view name;
  Style style;
  std::vector<Type> parameters;
  Value (*function)(const Call&);
};

using Overloads = std::vector<Overload>;

/// Empty if there is no function or operator of that name.
std::span<const Overload> overloads_of(std::string_view name);
/// Calls the overload that fits the arguments, of which there is at most one. The overloads must not be empty.
Value invoke(std::span<const Overload> overloads, Style style, const Call& call);
Value no_such_overload(std::string_view name, std::span<const Value> arguments);

// The library, a file each.

Overloads operator_overloads();
Overloads conversion_overloads();
Overloads optional_overloads();
Overloads string_overloads();
Overloads pattern_overloads();
Overloads list_overloads();
Overloads quantity_overloads();
Overloads version_overloads();

// The parts of it that are also used elsewhere.

/// `string(value)` of a number or a bool.
std::string scalar_text(const Value& value);
/// `semver(text, lenient)`.
Value version_value(std::string_view text, bool lenient);
/// Whether the function's second argument is a regular expression.
bool takes_pattern(std::string_view name);

}  // namespace troupe::cel

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/cel/value.hpp"

namespace troupe::cel {

struct Overload;
class Pattern;

/// What a node does. The comments list its children.
enum class Form : std::uint8_t {
  literal,
  variable,
  list,            // elements
  map,             // keys and values in turn
  optional_entry,  // the optional that follows `?` in a list, or the value of a key that does
  select,          // operand, the field's name as a literal
  index,           // operand, key
  optional_index,  // operand, key or field's name
  call,            // arguments; operators are calls too
  method,          // receiver, arguments
  conjunction,     // two or more operands
  disjunction,     // two or more operands
  conditional,     // condition, if true, if false

  // The resolver makes these out of calls and methods.
  has,                // operand, the field's name
  or_optional,        // optional, alternative
  or_value,           // optional, alternative
  bind,               // value, body
  optional_map,       // optional, body
  optional_flat_map,  // optional, body
  all,                // range, predicate
  exists,             // range, predicate
  exists_one,         // range, predicate
  filter,             // range, predicate
  transform_list,     // range, perhaps a predicate, body
  transform_map,      // range, perhaps a predicate, body
  transform_entries,  // range, perhaps a predicate, body
};

struct Node {
  Form form = Form::literal;
  /// Of a variable, function or macro.
  std::string name;
  /// Of a literal.
  Value value;
  std::vector<Node> children;
  std::size_t levels = 1;

  // The resolver fills in the rest.

  /// A variable's place among those in scope, counted from the outermost.
  std::size_t slot = 0;
  /// How many variables a macro declares.
  std::size_t variables = 0;
  /// The functions of that name.
  std::span<const Overload> overloads;
  /// A call's regular expression, if it was compiled ahead.
  std::shared_ptr<const Pattern> pattern;
};

}  // namespace troupe::cel

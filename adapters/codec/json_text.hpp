#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/errors.hpp"

// Finds values in raw JSON text. A parser discards their positions, which error messages need for line numbers.

namespace troupe {

/// Splits concatenated JSON objects by matching brackets and quotes. Nothing if the text holds anything else.
std::optional<std::vector<std::string_view>> split_objects(std::string_view text);

/// The value at `path` in valid JSON or, if there is none, its nearest existing ancestor.
std::string_view find_value(std::string_view json, const FieldPath& path);

/// The items of a valid array, or the keys and values in turn of a valid object.
std::vector<std::string_view> split_items(std::string_view container);

/// The items of the array that is the value of a valid object's member number `index`.
std::vector<std::string_view> split_member(std::string_view object, std::size_t index);

/// The text of an object with its list `items` emptied. Nothing unless there are items, and `is_valid` holds for each.
std::optional<std::string> without_items(std::string_view object,
                                         const std::function<bool(std::string_view)>& is_valid);

struct SyntaxError {
  std::size_t offset;
  std::string problem;
};

/// The first syntax error in one JSON document.
std::optional<SyntaxError> find_syntax_error(std::string_view json);

}  // namespace troupe

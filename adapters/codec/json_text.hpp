#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/errors.hpp"

// Finds values in JSON text without parsing them, for what a parser forgets: their bytes, and so their lines.

namespace troupe {

/// The top-level objects of a text that holds nothing else, judged by brackets and quotes alone.
std::optional<std::vector<std::string_view>> split_objects(std::string_view text);

/// The value at `path` in valid JSON or, if there is none, the last value on the way to it.
std::string_view find_value(std::string_view json, const FieldPath& path);

/// The items of a valid array, or the keys and values in turn of a valid object.
std::vector<std::string_view> split_items(std::string_view container);

/// The items of the array that is the value of a valid object's member number `index`.
std::vector<std::string_view> split_member(std::string_view object, std::size_t index);

struct SyntaxError {
  std::size_t offset;
  std::string problem;
};

/// The first fault in one JSON document.
std::optional<SyntaxError> find_syntax_error(std::string_view json);

}  // namespace troupe

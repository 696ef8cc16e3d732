#pragma once

#include <string>
#include <string_view>

#include "core/model/errors.hpp"

namespace troupe {

/// An error at a known line. The caller adds the file name.
class LineError : public InputError {
 public:
  LineError(std::size_t line, const std::string& problem) : InputError{problem}, line_{line} {}
  std::size_t line() const { return line_; }

 private:
  std::size_t line_;
};

/// Reads YAML as kubectl does, and returns one JSON object for each document that is not empty. Every key and item
/// stays on its line, so that a position in the JSON gives the line in the YAML. Throws LineError.
std::string yaml_to_json(std::string_view yaml);

}  // namespace troupe

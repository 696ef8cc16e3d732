#pragma once

#include <ostream>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "core/model/text.hpp"

namespace troupe {

using Cells = std::vector<std::string>;

/// Prints the rows in columns, with control characters escaped.
void print_aligned(std::vector<Cells> rows, std::string_view indent, std::ostream& out);

/// A list as `-o json` gives it.
void print_items(nlohmann::ordered_json items, std::ostream& out);

}  // namespace troupe

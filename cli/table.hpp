#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "core/model/text.hpp"

namespace troupe {

using Cells = std::vector<std::string>;

/// In columns, with users' text made safe for a terminal.
void print_aligned(std::vector<Cells> rows, std::string_view indent, std::ostream& out);

}  // namespace troupe

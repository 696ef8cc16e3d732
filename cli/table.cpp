#include "cli/table.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace troupe {

void print_aligned(std::vector<Cells> rows, std::string_view indent, std::ostream& out) {
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  for (const auto& row : rows) {
    std::string line{indent};
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      if (i + 1 < row.size()) line.append(widths[i] - row[i].size() + 3, ' ');
    }
    out << line << '\n';
  }
}

void print_items(nlohmann::ordered_json items, std::ostream& out) {
  const nlohmann::ordered_json list{{"items", std::move(items)}};
  out << list.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
}

}  // namespace troupe

#pragma once

#include <vector>

#include <catch2/catch.hpp>

namespace troupe::test {

using Catch::Contains;

/// Runs `check` on each row. Every row has a `rule`, which a failure shows.
template <class Row, class Check>
void for_rows(const std::vector<Row>& rows, Check check) {
  for (const auto& row : rows) {
    INFO(row.rule);
    check(row);
  }
}

}  // namespace troupe::test

#pragma once

#include <string>
#include <vector>

#include "core/cel/device_selector.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {

inline DeviceDescription described_gpu() {
  return {.driver = "d.io",
          .attributes = {{"d.io/index", std::int64_t{3}},
                         {"d.io/model", std::string{"H100"}},
                         {"d.io/ok", true},
                         {"d.io/v", SemanticVersion{"570.1.2"}},
                         {"d.io.x/root", std::string{"r"}}},
          .capacity = {{"d.io/memory", Quantity::parse("80Gi").value()}}};
}

/// Each expression is true of the device, and its negation false.
inline void check_true(const std::vector<std::string>& expressions, const DeviceDescription& device = described_gpu()) {
  for (const auto& expression : expressions) {
    INFO(expression);
    const auto verdict = cel::DeviceSelector{expression}.test(device);
    CHECK_THAT(verdict.error, Catch::Equals(""));
    CHECK(verdict.matches);
    const auto opposite = cel::DeviceSelector{"!(" + expression + "\n)"}.test(device);
    CHECK_THAT(opposite.error, Catch::Equals(""));
    CHECK_FALSE(opposite.matches);
  }
}

struct BadExpression {
  std::string rule;
  /// A part of it.
  std::string message;
};

/// Each is accepted, and fails on the device.
inline void check_errors(const std::vector<BadExpression>& rows, const DeviceDescription& device = described_gpu()) {
  for_rows(rows, [&](const BadExpression& row) {
    const cel::DeviceSelector selector{row.rule};
    CHECK_THAT(selector.problem(), Catch::Equals(""));
    const auto verdict = selector.test(device);
    CHECK_FALSE(verdict.matches);
    CHECK_THAT(verdict.error, Contains(row.message));
  });
}

inline void check_problems(const std::vector<BadExpression>& rows) {
  for_rows(rows, [](const BadExpression& row) {
    const cel::DeviceSelector selector{row.rule};
    CHECK_THAT(selector.problem(), Contains(row.message));
    const auto verdict = selector.test(described_gpu());
    CHECK_FALSE(verdict.matches);
    CHECK(verdict.error == selector.problem());
  });
}

}  // namespace troupe::test

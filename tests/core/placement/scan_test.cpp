#include "core/placement/scan.hpp"

#include <deque>
#include <sstream>

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

/// Small and round values for exact ties, and huge ones for the vector code's limits.
rc::Gen<std::int64_t> any_amount(bool huge) {
  const auto up_to = [](std::int64_t most) { return rc::gen::resize(100, rc::gen::inRange<std::int64_t>(0, most)); };
  const auto usual = rc::gen::oneOf(up_to(9), up_to(64'000), up_to(std::int64_t{1} << 40),
                                    rc::gen::element<std::int64_t>(100, 1000, 1 << 30));
  return huge ? rc::gen::oneOf(usual, up_to(std::int64_t{1} << 53), up_to(max_amount), rc::gen::just(max_amount))
              : usual;
}

TEST_CASE("the vectorised scan gives exactly the scalar one's results", "[core]") {
  const auto vectorised = avx2_kernel();
  if (!vectorised) {
    CHECK(fastest_kernel() == &scan_scalar);
    return;
  }
  const auto property = [&] {
    const auto amount = any_amount(*rc::gen::resize(100, rc::gen::inRange(0, 4)) == 0);
    const auto column = rc::gen::container<std::vector<std::int64_t>>(block_size, amount);
    std::deque<std::vector<std::int64_t>> values;
    RatioTable table;
    for (auto& score : table) score = *rc::gen::resize(100, rc::gen::inRange(0, 101));
    ScanPlan plan{.allocation = {.strategy = *rc::gen::element(Strategy::least_allocated, Strategy::most_allocated,
                                                               Strategy::capacity_ratio),
                                 .ratio_table = &table},
                  .allocation_weight = *rc::gen::element(0, 1, 5),
                  .balance_weight = *rc::gen::element(0, 1, 3)};
    for (int i = *rc::gen::element(1, 2, 3, 4); i > 0; --i) {
      const ScanTerm term{{values.emplace_back(*column).data(), values.emplace_back(*column).data()},
                          *amount,
                          *rc::gen::element(1, 2, 100)};
      if (*rc::gen::element(true, false, false)) plan.fit.push_back(term);
      plan.allocation.terms.push_back(term);
      plan.balance.push_back(term);
    }
    ScannedBlock expected{};
    ScannedBlock actual{};
    scan_scalar(plan, 0, expected);
    vectorised(plan, 0, actual);
    RC_ASSERT(actual.totals == expected.totals);
    RC_ASSERT(actual.fitting == expected.fitting && actual.top == expected.top);
  };
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = 300;
  rc::detail::TestListenerAdapter listener;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters, listener);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  INFO(report.str());
  CHECK(result.is<rc::detail::SuccessResult>());
}

}  // namespace

}  // namespace troupe::test

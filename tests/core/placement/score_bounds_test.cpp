#include "core/placement/score_bounds.hpp"

#include <random>

#include "core/placement/ranking.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("the score bounds choose the node that a whole scan does", "[core]") {
  constexpr std::size_t blocks = 5;
  const auto seed = GENERATE(range(1U, 41U));
  CAPTURE(seed);
  std::mt19937_64 dice{seed};
  const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(dice() % limit); };
  // Round amounts make ties and whole percentages, and huge ones lose the most in single precision.
  const std::int64_t unit = std::array<std::int64_t, 4>{1, 1000, 1 << 30, std::int64_t{1} << 50}.at(seed % 4);
  const auto amount = [&](std::int64_t units) { return (unit * below(units)) + (seed % 3 == 0 ? below(unit) : 0); };

  ResourceColumns columns;
  for (std::size_t i = 0; i < blocks; ++i) columns.add_block();
  for (NodeId row = 0; row < blocks * block_size; ++row) {
    Node node;
    node.allocatable["cpu"] = row == seed * 16 ? 0 : (unit * 100) << below(3);
    node.allocatable["memory"] = (unit * 100) + amount(3);
    columns.add_node(row, node);
  }
  ScoreBounds bounds;
  for (int pod = 0; pod < 1000; ++pod) {
    Demand demand{.padded_cpu = amount(60), .padded_memory = amount(60)};
    demand.requests["cpu"] = pod % 5 == 0 ? 0 : demand.padded_cpu;
    demand.requests["memory"] = demand.padded_memory;
    const std::vector<ScanTerm> asks{{columns.column("cpu"), demand.requests.get("cpu")},
                                     {columns.column("memory"), demand.padded_memory}};
    const ScanPlan plan{{asks.begin() + below(3), asks.end()},
                        {{{columns.padded_column("cpu"), demand.padded_cpu, 1 + below(100)},
                          {columns.padded_column("memory"), demand.padded_memory, 1 + below(3)}}},
                        1 + below(3),
                        asks,
                        1 + below(3)};
    REQUIRE(ScoreBounds::serves(plan) == (avx2_kernel() != nullptr));
    if (!avx2_kernel()) return;
    NodeSet candidates{blocks};
    for (std::size_t i = 0; i < blocks; ++i) candidates.set_block(i, below(8) == 0 ? 0 : dice());
    const auto start = static_cast<NodeId>(below(2) * below(blocks * block_size));

    Ranking exact;
    const auto feasible = exact.refresh(candidates, plan, columns, scan_scalar);
    REQUIRE(bounds.estimate(candidates, plan, columns) == feasible);
    const auto winner = exact.winner(feasible, start);
    REQUIRE(bounds.winner(feasible, plan, fastest_kernel(), start) == winner);
    if (winner) columns.add_pod(*winner, demand);
  }
}

}  // namespace
}  // namespace troupe::test

#include "tests/reference/reference.hpp"

#include "tests/reference/random_cluster.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

std::map<std::string, std::string> places_in(const std::vector<Object>& objects) {
  std::map<std::string, std::string> places;
  for (const auto& each : objects) places[as<Pod>(each)->uid] = as<Pod>(each)->node;
  return places;
}

TEST_CASE("the actors place a backlog as the naive reference does, at every batch size", "[actors]") {
  const auto seed = GENERATE(range(1U, 7U));
  const auto objects =
      naive::random_cluster({.seed = seed, .nodes = 30, .pods = 300, .interplay = false, .victims = false});
  naive::Reference reference{objects, {}};
  reference.play_round();
  std::map<std::string, std::string> expected;
  for (const auto& each : reference.pods()) expected[each.uid] = each.node;

  for (const auto& [batch_size, explain] : {std::pair{1U, false}, {5U, true}, {256U, false}, {256U, true}}) {
    CAPTURE(seed, batch_size, explain);
    World world{objects};
    world.start({.batch_size = batch_size, .explain = explain});
    world.run_for(1h);
    CHECK(places_in(world.cluster.cache().list(Kind::pod)) == expected);
  }
}

TEST_CASE("with affinity, spread and preemption the actors come to a rest that leaves nothing undone", "[actors]") {
  const auto seed = GENERATE(range(1U, 21U));
  const std::size_t schedulers = 1 + (seed % 2);
  const std::size_t batch_size = seed % 3 == 0 ? 1 : 32;
  CAPTURE(seed, schedulers, batch_size);
  World world{naive::random_cluster({seed})};
  world.start({.batch_size = batch_size, .schedulers = schedulers});
  world.run_for(1h);
  CHECK_FALSE(world.cluster.evictions().empty());
  const auto writes = world.cluster.writes();
  world.run_for(24h);
  CHECK(world.cluster.writes() == writes);

  std::vector<Object> state;
  for (const auto kind : {Kind::name_space, Kind::service, Kind::disruption_budget, Kind::node, Kind::pod}) {
    std::ranges::copy(world.cluster.cache().list(kind), std::back_inserter(state));
  }
  for (auto& each : state) {
    if (const auto* bound = as<Pod>(each); bound && !bound->node.empty()) {
      auto settled = *bound;
      settled.nominated_node = {};
      each = Shared<Pod>{settled};
    }
  }
  for (const auto& attempt : naive::Reference{state, {}}.play_round()) {
    INFO(attempt);
    REQUIRE((attempt.node.empty() && attempt.victims.empty() && attempt.nomination.empty()));
  }
}

}  // namespace

}  // namespace troupe::test

#include "tests/support/fake_transport.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

constexpr const char* packing =
    R"({"profiles": [{"pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}]}]})";

TEST_CASE("a config is in force once it is answered, survives a crash, and is undone by a reset", "[actors]") {
  World world{{node("busy").cpu(16), node("idle").cpu(16), pod("old").cpu(6).on("busy")}};
  world.start();
  world.run_for(1s);
  const auto place = [&](const std::string& name) {
    world.put(pod(name).cpu(1));
    world.run_for(1s);
    return world.node_of(name);
  };
  CHECK(world.reconfigure(packing).empty());
  CHECK(world.environment().ready);
  CHECK(place("packed") == "busy");
  CHECK_THAT(world.reconfigure(R"({"profiles": [{"schedulerName": "a"}, {"schedulerName": "a"}]})"),
             Contains("profiles[1].schedulerName"));
  world.crash("scheduler-service");
  CHECK(place("still") == "busy");
  CHECK(world.reconfigure(std::nullopt).empty());
  CHECK(place("spread") == "idle");
}

TEST_CASE("whenever a config changes, no pod is lost and no node is over-committed", "[actors]") {
  for (int steps = 0; steps < 40; ++steps) {
    CAPTURE(steps);
    World world{{node("n1").cpu(10), node("n2").cpu(10)}};
    world.start({.batch_size = 3});
    world.run_for();
    for (int i = 0; i < 25; ++i) world.put(pod(cat("p", i)).cpu(1));
    for (int i = 0; i < steps; ++i) world.step();
    REQUIRE(world.reconfigure(packing).empty());
    world.run_for(1s);
    std::map<std::string, int> held;
    for (int i = 0; i < 25; ++i) ++held[world.node_of(cat("p", i))];
    REQUIRE(held == std::map<std::string, int>{{"", 5}, {"n1", 10}, {"n2", 10}});
  }
}

TEST_CASE("a config that names no profile keeps the name in force, and all its fields are checked", "[actors]") {
  World world{{node("n1")}};
  world.start({config_with("leaderElection: {leaderElect: false}, profiles: [{schedulerName: troupe}]")});
  world.run_for();
  const auto nameless = GENERATE(Catch::Generators::as<std::string>{}, packing, "{}");
  REQUIRE(world.reconfigure(nameless).empty());
  world.put(pod("ours").spec("schedulerName: troupe"));
  world.put(pod("theirs"));
  world.run_for(1s);
  CHECK(world.running() == "ours");
  CHECK_THAT(world.reconfigure(R"({"podMaxBackoffSeconds": "soon"})"), Contains("podMaxBackoffSeconds"));
}

TEST_CASE("a posted config outlives its leader, and a standby takes none", "[actors]") {
  World world{{node("busy").cpu(16), node("idle").cpu(16), pod("old").cpu(6).on("busy")}};
  const WorldOptions elected{config_with("")};
  world.start(elected);
  world.run_for(1s);
  const auto standby = world.start(elected);
  world.run_for(1s);
  CHECK_THAT(world.reconfigure(packing, standby), Contains("stands by"));
  REQUIRE(world.reconfigure(packing).empty());
  world.shut_down();
  world.run_for(1min);
  world.put(pod("p").cpu(1));
  world.run_for(1s);
  CHECK(world.node_of("p") == "busy");
}

TEST_CASE("a new config brings its extenders", "[actors]") {
  World world{{node("n1")}};
  world.start();
  world.run_for();
  REQUIRE(world
              .reconfigure(
                  R"({"extenders": [{"urlPrefix": "http://a", "filterVerb": "filter", "nodeCacheCapable": true}]})")
              .empty());
  world.put(pod("p"));
  world.run_for(1s);
  CHECK(world.extenders.at("http://a")->find("/filter") != nullptr);
  REQUIRE(world.reconfigure(std::nullopt).empty());
  world.run_for(1s);
  CHECK(world.node_of("p") == "n1");
}

TEST_CASE("a dry run writes nothing, and judges the binds that it sees", "[actors]") {
  auto config = profile_with();
  config.dry_run = true;
  World world{{node("n1"), node("n2").cpu(1), pod("a").cpu(2), pod("b").cpu(2)}};
  world.start({config});
  world.run_for(1min);
  world.put(pod("a").cpu(2).on("n1"));
  world.put(pod("b").cpu(2).on("n2"));
  world.run_for(1min);
  CHECK(world.cluster.writes() == 0);
  CHECK(world.events.empty());
  CHECK(world.environment().trial.with([](const DryRunTally& tally) { return tally.counts; }) ==
        std::array<std::uint64_t, 4>{1, 0, 0, 1});
}

}  // namespace

}  // namespace troupe::test

#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

unsigned restarts_of(World& world, const std::string& name) {
  const auto actors = world.environment().actors.list();
  const auto found = std::ranges::find(actors, name, &ActorInfo::name);
  REQUIRE(found != actors.end());
  return found->restarts;
}

TEST_CASE("whichever actor crashes, and whenever, nothing is lost or over-committed", "[actors]") {
  const std::string actor =
      GENERATE("dispatcher", "binder", "pod-scheduler-0", "scheduler-service", "cluster-adapter", "event-recorder");
  for (int steps = 0; steps < 30; steps += 3) {
    CAPTURE(actor, steps);
    World world{{node("n1"), node("n2")}};
    world.start({.batch_size = 2});
    world.run_for();
    for (int i = 0; i < 10; ++i) world.put(pod(cat("p", i)).cpu(1));
    for (int i = 0; i < 10 + steps; ++i) world.step();
    world.crash(actor);
    world.run_for(10s);
    std::map<std::string, int> held;
    for (int i = 0; i < 10; ++i) ++held[world.node_of(cat("p", i))];
    REQUIRE(held == std::map<std::string, int>{{"", 2}, {"n1", 4}, {"n2", 4}});
    REQUIRE(restarts_of(world, actor) == 1);
    REQUIRE(world.environment().ready);
  }
}

TEST_CASE("a crash loop fails the health check until it ends", "[actors]") {
  World world;
  world.start();
  for (int crashes = 0; crashes < 5; ++crashes) {
    world.run_for(2s);
    CHECK(world.environment().healthy);
    world.crash("binder");
  }
  world.run_for(2s);
  CHECK_FALSE(world.environment().healthy);
  world.run_for(2min);
  CHECK(world.environment().healthy);
}

TEST_CASE("only the holder of the Lease schedules", "[actors]") {
  World world{{node("n1")}};
  const WorldOptions electing{config_with("")};
  const auto leads = [&](std::size_t instance) {
    return world.metric(R"(leader_election_master_status{name="kube-scheduler"})", instance) == 1;
  };
  world.start(electing);
  world.run_for(1s);
  world.start(electing);
  world.run_for(1min);
  CHECK((leads(0) && !leads(1)));
  CHECK(world.environment(1).ready);

  SECTION("a clean stop hands it over at once") {
    world.shut_down(0);
    world.run_for(3s);
    CHECK(leads(1));
    world.put(pod("p"));
    world.run_for();
    CHECK(world.node_of("p") == "n1");
  }
  SECTION("a leader that loses it stops, and leads again when it can") {
    world.shut_down(1);
    auto lease = world.cluster.call({"kube-system", "kube-scheduler"}).lease.value();
    lease.holder = "intruder";
    world.cluster.call({"kube-system", "kube-scheduler", lease});
    world.run_for(3s);
    world.put(pod("p"));
    world.run_for(10s);
    CHECK(world.node_of("p").empty());
    world.run_for(10s);
    CHECK(world.node_of("p") == "n1");
  }
}

}  // namespace

}  // namespace troupe::test

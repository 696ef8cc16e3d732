#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

TEST_CASE("higher priority goes first, and the rest wait with a reason", "[actors]") {
  World world{
      {node("n1"), pod("low").cpu(3), pod("high").cpu(3).priority(5), pod("foreign").spec("schedulerName: other")}};
  world.start();
  world.run_for();
  CHECK(world.node_of("high") == "n1");
  CHECK_THAT(world.message_of("low"), Catch::StartsWith("0/1 nodes are available: 1 Insufficient cpu."));
  CHECK(world.node_of("foreign").empty());
  CHECK(world.notes("Scheduled") == std::vector<std::string>{"Successfully assigned default/high to n1"});
  CHECK(world.metric(R"(scheduler_pending_pods{queue="unschedulable"})") == 1);
  CHECK(world.metric(R"(scheduler_schedule_attempts_total{profile="default-scheduler",result="scheduled"})") == 1);

  SECTION("at rest nothing is tried or written") {
    const auto writes = world.cluster.writes();
    world.run_for(24h);
    CHECK(world.cluster.writes() == writes);
    CHECK(world.notes("FailedScheduling").size() == 1);
  }
  SECTION("freed room is taken without any wait") {
    world.remove(pod("high"));
    world.run_for();
    CHECK(world.node_of("low") == "n1");
  }
}

TEST_CASE("a gated pod is left alone until its gates go", "[actors]") {
  World world{{node("n1"), pod("p").spec("schedulingGates: [{name: wait}]")}};
  world.start();
  world.run_for(1h);
  CHECK(world.cluster.writes() == 0);
  CHECK(world.metric(R"(scheduler_pending_pods{queue="gated"})") == 1);
  world.put(pod("p"));
  world.run_for();
  CHECK(world.node_of("p") == "n1");
}

TEST_CASE("a pod that a placed pod repels wakes when its own labels change", "[actors]") {
  World world{{node("n1"), pod("loner").on("n1").must("podAntiAffinity", over("web", "kubernetes.io/hostname")),
               pod("p").labels("app: web")}};
  world.start();
  world.run_for(1min);
  REQUIRE(world.node_of("p").empty());
  world.put(pod("p").labels("app: db"));
  world.run_for();
  CHECK(world.node_of("p") == "n1");
}

TEST_CASE("a change at any moment of an attempt is not missed", "[actors]") {
  for (int steps = 0; steps < 40; ++steps) {
    CAPTURE(steps);
    World world{{node("n1"), pod("old").cpu(4).on("n1"), pod("p").cpu(1)}};
    world.start();
    for (int i = 0; i < steps; ++i) world.step();
    world.remove(pod("old"));
    world.run_for();
    REQUIRE(world.node_of("p") == "n1");
  }
}

TEST_CASE("a refused bind frees its room and backs off", "[actors]") {
  World world{{node("n1"), pod("p").cpu(4), pod("q").cpu(4)}};
  int tries = 0;
  world.cluster.bind_guard = [&](const Binding&) -> std::optional<std::string> {
    return ++tries <= 6 ? std::optional{"denied"} : std::nullopt;
  };
  SECTION("for ever in the service") {
    world.start();
    world.run_for(999ms);
    CHECK(tries == 2);
    CHECK(world.reason_of("p") == "SchedulerError");
    world.run_for(1min);
    CHECK(world.node_of("p") + world.node_of("q") == "n1");
  }
  SECTION("three times in a simulation") {
    world.start({.max_errors = 3});
    world.run_for(1h);
    CHECK(tries == 6);
    CHECK_THAT(world.message_of("p"), Contains("denied"));
  }
}

TEST_CASE("several schedulers never over-commit a node", "[actors]") {
  World world{{node("n1"), node("n2"), node("n3")}};
  for (int i = 0; i < 30; ++i) world.put(pod(cat("p", i)).cpu(1));
  world.start({.batch_size = 4, .schedulers = 3});
  world.run_for(1min);
  std::map<std::string, int> held;
  for (int i = 0; i < 30; ++i) ++held[world.node_of(cat("p", i))];
  CHECK(held == std::map<std::string, int>{{"", 18}, {"n1", 4}, {"n2", 4}, {"n3", 4}});
  CHECK(world.metric("troupe_proposal_conflicts_total") > 0);
}

}  // namespace

}  // namespace troupe::test

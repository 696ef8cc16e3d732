#include "tests/support/queues.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

WorldOptions remote_only(SchedulerConfig config = profile_with()) {
  return {.config = std::move(config), .batch_size = 2, .pool = {true, 0s}};
}

double accepted_from(World& world, const std::string& scheduler, std::size_t instance = 0) {
  return std::max(
      0.0, world.metric(cat(R"(troupe_scheduler_proposals_total{result="accepted",scheduler=")", scheduler, "\"}"),
                        instance));
}

std::map<std::string, int> pods_by_node(World& world) {
  std::map<std::string, int> held;
  for (const auto& each : world.cluster.cache().list(Kind::pod)) ++held[as<Pod>(each)->node];
  return held;
}

TEST_CASE("workers place everything while there are any, and the leader once there are none", "[actors]") {
  World world{{node("n1").cpu(9), node("n2").cpu(9)}};
  world.start(remote_only());
  const auto first = world.start_worker();
  const auto second = world.start_worker();
  world.run_for(1s);
  for (int i = 0; i < 12; ++i) world.put(pod(cat("p", i)).cpu(1));
  world.run_for(1s);
  CHECK(accepted_from(world, "worker-1") > 0);
  CHECK(accepted_from(world, "worker-2") > 0);
  CHECK(accepted_from(world, "worker-1") + accepted_from(world, "worker-2") == 12);

  world.shut_down(first);
  world.shut_down(second);
  world.put(pod("late"));
  world.run_for(1s);
  CHECK(accepted_from(world, "pod-scheduler-0") == 1);
}

TEST_CASE("a worker that is not needed is not used", "[actors]") {
  World world{{node("n1").cpu(99)}};
  world.start({.batch_size = 2, .pool = {}});
  world.start_worker();
  world.run_for(1s);
  for (int i = 0; i < 20; ++i) world.put(pod(cat("p", i)).cpu(1));
  world.run_for(1s);
  CHECK(accepted_from(world, "pod-scheduler-0") == 20);
}

TEST_CASE("whenever a worker's scheduler is lost, its pods and gangs are placed elsewhere", "[actors]") {
  const auto lost = GENERATE(1U, 2U);
  for (int steps = 0; steps < 60; steps += 2) {
    CAPTURE(lost, steps);
    World world{{node("n1").cpu(5), node("n2").cpu(5), queue("default"), group("g", "minMember: 4")}};
    world.start(remote_only());
    world.start_worker();
    world.start_worker();
    world.run_for(1s);
    for (int i = 0; i < 4; ++i) world.put(member("g", i).cpu(1));
    for (int i = 0; i < 6; ++i) world.put(pod(cat("p", i)).cpu(1));
    for (int i = 0; i < steps; ++i) world.step();
    world.crash("pod-scheduler/instance-0", lost);
    world.run_for(5s);
    REQUIRE(pods_by_node(world) == std::map<std::string, int>{{"n1", 5}, {"n2", 5}});
    REQUIRE(std::ranges::count(world.environment(lost).actors.list(), "pod-scheduler", &ActorInfo::kind) == 1);
  }
}

TEST_CASE("a worker gets each new config", "[actors]") {
  World world{{node("n1")}};
  world.start(remote_only());
  world.start_worker();
  world.run_for(1s);
  world.put(pod("p").spec("nodeSelector: {pool: none}"));
  world.run_for(1s);
  REQUIRE(world.node_of("p").empty());
  REQUIRE(world
              .reconfigure(from_yaml("apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, "
                                     "profiles: [{plugins: {multiPoint: {disabled: [{name: NodeAffinity}]}}}]")
                               .dump())
              .empty());
  world.run_for(1s);
  CHECK(accepted_from(world, "worker-1") == 1);
}

TEST_CASE("a new leader has the workers at once", "[actors]") {
  World world{{node("n1")}};
  world.start(remote_only(config_with("")));
  world.run_for(1s);
  const auto standby = world.start(remote_only(config_with("")));
  world.start_worker();
  world.run_for(1s);
  CHECK(world.environment().instances.with([](const KnownInstances& all) { return all.standbys("instance-0"); }) ==
        std::vector<std::string>{"instance-1"});
  world.shut_down(0);
  world.run_for(100ms);
  world.put(pod("p"));
  world.run_for(1s);
  CHECK(accepted_from(world, "worker-2", standby) == 1);
}

TEST_CASE("a worker of another protocol is told why it may not join", "[actors]") {
  World world;
  world.start();
  world.start_worker();
  world.run_for(1s);
  CHECK_THAT(world.greet("0-old"), Contains("the worker speaks protocol 0-old"));
  CHECK(world.environment().instances.with([](const KnownInstances& all) { return all.workers.size(); }) == 1);
}

}  // namespace
}  // namespace troupe::test

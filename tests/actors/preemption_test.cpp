#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

std::vector<Object> full_cluster() {
  return {node("n1"), node("n2"), pod("quick").cpu(2).on("n1").spec("terminationGracePeriodSeconds: 5"),
          pod("slow").cpu(2).on("n1"), pod("bystander").cpu(4).on("n2").priority(10)};
}

TEST_CASE("a preemptor's room is held while its victims leave, across a restart too", "[actors]") {
  World world{full_cluster()};
  world.put(pod("urgent").cpu(4).priority(99));
  world.put(pod("sneak").cpu(1));
  world.put(pod("tiny"));
  world.start();
  world.run_for();
  CHECK(*world.pod_named("urgent").nominated_node == "n1");
  CHECK(world.pod_named("slow").terminating);
  CHECK(world.notes("Preempted") == std::vector<std::string>(2, "Preempted by pod urgent on node n1"));
  CHECK_FALSE(world.node_of("tiny").empty());
  CHECK(world.metric("scheduler_preemption_victims_sum") == 2);

  if (GENERATE(false, true)) world.crash("binder");
  world.run_for(10s);
  CHECK_FALSE(world.has_pod("quick"));
  CHECK(world.node_of("sneak").empty());
  CHECK_THAT(world.message_of("urgent"), Contains("not eligible due to a terminating pod"));
  world.run_for(20s);
  CHECK(world.node_of("urgent") == "n1");
  CHECK(world.cluster.evictions().size() == 2);
}

TEST_CASE("a higher preemptor displaces a nominee, which looks elsewhere", "[actors]") {
  World world{full_cluster()};
  world.put(pod("urgent").cpu(4).priority(50));
  world.start();
  world.run_for(1s);
  world.put(pod("highest").cpu(4).priority(99));
  world.run_for(1s);
  CHECK(*world.pod_named("highest").nominated_node == "n1");
  CHECK(*world.pod_named("urgent").nominated_node == "n2");
  world.run_for(1min);
  CHECK(world.node_of("highest") + world.node_of("urgent") == "n1n2");
  CHECK(world.cluster.evictions().size() == 3);
}

TEST_CASE("a refused eviction drops the nomination and is tried again with backoff", "[actors]") {
  World world{{node("n1"), pod("victim").cpu(4).on("n1"), pod("urgent").cpu(4).priority(99)}};
  int tries = 0;
  world.cluster.eviction_guard = [&](const Eviction&) -> std::optional<std::string> {
    return ++tries <= 2 ? std::optional{"forbidden"} : std::nullopt;
  };
  world.start();
  world.run_for(999ms);
  CHECK(tries == 1);
  CHECK(world.message_of("urgent") == "preempting pod default/victim: forbidden");
  CHECK(world.pod_named("urgent").nominated_node->empty());
  world.run_for(1min);
  CHECK(world.node_of("urgent") == "n1");
}

}  // namespace

}  // namespace troupe::test

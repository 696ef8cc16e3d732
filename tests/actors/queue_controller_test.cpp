#include "tests/support/queues.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

std::string_view state_of(World& world, const std::string& name) {
  return name_of(world.stored<Queue>(Kind::queue, name).state);
}

bool has_commands(World& world) { return !world.cluster.cache().list(Kind::command).empty(); }

std::optional<ObjectReply> fail_queue_writes(const ObjectCall& call) {
  if (call.verb != ObjectCall::Verb::write_status || kind_of(call.object) != Kind::queue) return std::nullopt;
  return ObjectReply{ObjectReply::Outcome::failed, {}, "denied"};
}

TEST_CASE("each Queue has an actor, a status and gauges while it exists", "[actors]") {
  World world{
      {node("n1"), queue("q"), group("g", "minMember: 1, queue: q"), member("g", 0).cpu(3), group("idle", "queue: q")}};
  const auto has_actor = [&] {
    return std::ranges::count(world.environment().actors.list(), "queue/q", &ActorInfo::name) == 1;
  };
  world.start();
  world.run_for(1s);
  CHECK(state_of(world, "q") == "Open");
  CHECK(world.stored<Queue>(Kind::queue, "q").usage == QueueTotals{{0, 1, 1, 0, 0}, {{"cpu", 3000}, {"pods", 1}}});
  CHECK(world.metric(R"(volcano_queue_allocated_milli_cpu{queue_name="q"})") == 3000);
  CHECK(world.metric(R"(scheduler_schedule_attempts_total{profile="default-scheduler",result="scheduled"})") == 1);

  world.crash("queue/q");
  world.remove(member("g", 0));
  world.run_for(2s);
  CHECK(has_actor());
  CHECK(world.stored<Queue>(Kind::queue, "q").usage.allocated.empty());
  const auto writes = world.cluster.writes();
  world.run_for(24h);
  CHECK(world.cluster.writes() == writes);

  world.remove(queue("q"));
  world.run_for(1s);
  CHECK_FALSE(has_actor());
  CHECK(world.metric(R"(volcano_queue_share{queue_name="q"})") == -1);
}

TEST_CASE("a Queue's gauges count its GPUs", "[actors]") {
  World world{{node("n1").has("nvidia.com/gpu: 8"), queue("q"), lone_pod("p", "q").requests("nvidia.com/gpu: 2")}};
  world.start();
  world.run_for(1s);
  CHECK(world.metric(R"(volcano_queue_allocated_scalar_resources{queue_name="q",resource="nvidia.com/gpu"})") == 2000);
}

TEST_CASE("closing and opening reach down a tree, but not to a Queue that was closed by itself", "[actors]") {
  World world{{queue("org"), queue("team", "parent: org"), queue("squad", "parent: team"), queue("own", "parent: org"),
               group("g", "queue: squad"), command("a", "CloseQueue", "own", 1s), command("b", "CloseQueue", "org", 2s),
               command("c", "OpenQueue", "team", 3s)}};
  world.start();
  world.run_for(5s);
  CHECK(state_of(world, "team") == "Closed");
  CHECK(state_of(world, "squad") == "Closing");
  CHECK_THAT(world.notes("OpenQueue").at(0), Contains("OpenQueue queue failed for its parent org is Closed"));

  world.put(command("d", "OpenQueue", "org", 9s));
  world.run_for(5s);
  CHECK(state_of(world, "squad") == "Open");
  CHECK_FALSE(world.stored<Queue>(Kind::queue, "squad").closed_by_parent);
  CHECK(state_of(world, "own") == "Closed");
  CHECK_FALSE(has_commands(world));
}

TEST_CASE("Commands take effect in order wherever a crash falls", "[actors]") {
  for (int steps = 0; steps < 80; ++steps) {
    CAPTURE(steps);
    World world{{queue("q")}};
    world.start();
    world.run_for(1s);
    for (int i = 0; i < 3; ++i) world.put(command(cat("c", i), i == 1 ? "OpenQueue" : "CloseQueue", "q", i * 1s));
    for (int i = 0; i < steps; ++i) world.step();
    world.crash("queue-controller");
    world.run_for(10s);
    REQUIRE(state_of(world, "q") == "Closed");
    REQUIRE_FALSE(has_commands(world));
  }
}

TEST_CASE("a Command that keeps failing is retried as often as allowed, and then dropped with a Warning", "[actors]") {
  auto config = profile_with();
  config.max_queue_retries = GENERATE(3, -1);
  World world{{queue("q", "", "status: {state: Open}"), command("c", "CloseQueue", "q"),
               command("lost", "CloseQueue", "nowhere")}};
  int tries = 0;
  world.cluster.call_guard = [&](const ObjectCall& call) {
    auto reply = fail_queue_writes(call);
    tries += reply ? 1 : 0;
    return reply;
  };
  world.start({config});
  world.run_for(1h);
  if (config.max_queue_retries > 0) {
    CHECK(tries == 4);
    CHECK(world.notes("CloseQueue") == std::vector<std::string>{"CloseQueue queue failed for denied"});
  } else {
    CHECK(tries > 16);
    world.cluster.call_guard = nullptr;
    world.run_for(1000s);
    CHECK(state_of(world, "q") == "Closed");
  }
  CHECK_FALSE(has_commands(world));
}

TEST_CASE("a bad Queue gets one Warning, and its pods still run", "[actors]") {
  World world{{node("n1"), queue("q", "parent: gone"), queue("old", "", marked("volcano.sh/hierarchy: root/old")),
               group("g", "queue: q"), member("g", 0)}};
  world.start();
  world.run_for(1h);
  CHECK(world.running() == "g-0");
  CHECK(world.notes("InvalidQueue").size() == 1);
  CHECK(world.notes("Unsupported").size() == 1);
}

}  // namespace

}  // namespace troupe::test

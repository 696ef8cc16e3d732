#include "adapters/codec/queue_codec.hpp"
#include "tests/support/queues.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

TEST_CASE("a queue's use is counted in resource-seconds, through a restart, and its waits in a histogram", "[actors]") {
  const auto first = lone_pod("first", "q").cpu(3);
  const auto second = lone_pod("second", "q").cpu(2);
  World world{{node("n1"), queue("q"), first, second}};
  world.start();
  world.run_for(100s);
  world.crash("binder");
  world.run_for(100s);
  world.remove(first);
  world.run_for(50s);
  world.remove(second);
  world.run_for(1h);
  // The binder is away for under a second.
  CHECK(world.metric(R"(troupe_queue_resource_seconds_total{queue_name="q",namespace="default",resource="cpu"})") ==
        Approx((3 * 200) + (2 * 50)).margin(3));
  CHECK(world.metric(R"(troupe_queue_wait_seconds_count{queue_name="q"})") == 2);
  CHECK(world.metric(R"(troupe_queue_wait_seconds_sum{queue_name="q"})") == Approx(200));
}

TEST_CASE("a queue that had the cluster lately yields, also under the next leader", "[actors]") {
  const bool has_half_life = GENERATE(false, true);
  const auto past = lone_pod("past", "a").cpu(4);
  World world{{node("n1"), queue("org", "", marked(has_half_life ? "troupe/usage-half-life: 24h" : "")),
               queue("a", "parent: org"), queue("b", "parent: org"), past}};
  world.start();
  world.run_for(24h);
  world.remove(past);
  world.run_for(1h);
  if (has_half_life) CHECK(world.stored<Queue>(Kind::queue, "a").decayed_use.average.get("cpu") == Approx(2));
  world.shut_down();
  world.run_for(1min);
  world.put(lone_pod("of-a", "a").cpu(4));
  world.put(lone_pod("of-b", "b").cpu(4));
  world.start();
  world.run_for(1s);
  CHECK(world.running() == (has_half_life ? "of-b" : "of-a"));
}

TEST_CASE("decayed use is written at most once a minute, and not at rest", "[actors]") {
  World world{{node("n1").cpu(100), queue("org", "", marked("troupe/usage-half-life: 1h")), queue("a", "parent: org")}};
  int writes = 0;
  world.cluster.call_guard = [&](const ObjectCall& call) {
    writes += call.verb == ObjectCall::Verb::annotate ? 1 : 0;
    return std::nullopt;
  };
  world.start();
  for (int i = 0; i < 30; ++i) {
    world.put(lone_pod(cat("p", i), "a").cpu(1));
    world.run_for(5s);
  }
  world.run_for(1min);
  CHECK(writes == 4);
  CHECK(world.stored<Queue>(Kind::queue, "a").decayed_use.current.get("cpu") == 30);
  world.crash("binder");
  world.run_for(10h);
  CHECK(writes == 4);
}

TEST_CASE("decayed use is read as it was written, and a damaged figure is forgotten", "[adapters]") {
  const Queue written{.decayed_use = {world_origin() + 1us, {{"cpu", 0.1 + 0.2}}, {{"memory", 1e15}}}};
  auto json = custom_json(Kind::queue, "q", "", "");
  json["metadata"]["annotations"] = encode_annotations({}, written);
  CHECK(as<Queue>(decoded(Kind::queue, json))->decayed_use == written.decayed_use);
  for (const auto* damaged :
       {"7", "{", R"({"at": 3})", R"({"at": "2025-01-01T00:00:00Z", "average": {"cpu": -1}, "current": {}})"}) {
    json["metadata"]["annotations"]["troupe/decayed-use"] = damaged;
    const auto read = decoded(Kind::queue, json);
    CHECK(as<Queue>(read)->decayed_use == DecayedUse{});
    CHECK(as<Queue>(read)->flaws.size() == 1);
  }
}

}  // namespace
}  // namespace troupe::test

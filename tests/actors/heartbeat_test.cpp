#include "actors/control/control.hpp"
#include "core/election/heartbeat_tracker.hpp"
#include "runtime/actor.hpp"
#include "runtime/actor_host.hpp"
#include "tests/support/builders.hpp"

namespace troupe::test {
namespace {

/// What the API server holds, and what it has been asked about Scheduler objects.
struct SchedulerObjects {
  std::map<std::string, Tree> objects;
  std::vector<std::string> calls;
  /// Statuses with which a method fails, in turn.
  std::map<std::string_view, std::deque<int>> failures;
  ObjectListener listener;

  ApiReply answer(const ApiCall& call) {
    if (call.path.size() == 3) return {200, from_yaml("resources: [{name: schedulers}]")};
    calls.emplace_back(call.method);
    if (auto& planned = failures[call.method]; !planned.empty()) {
      const int status = planned.front();
      planned.pop_front();
      return {status};
    }
    if (call.method == "POST") return {201, objects[name_in(*call.body)] = *call.body};
    const auto found = objects.find(call.path.at(4));
    if (found == objects.end()) return {404};
    if (call.method == "DELETE") return {200, objects.extract(found).mapped()};
    if (call.method == "PATCH") found->second.merge_patch(*call.body);
    return {200, found->second};
  }

  void publish() {
    ObjectEvents events{.list = std::vector<Document>{}};
    for (const auto& [name, object] : objects) events.list->emplace_back(object);
    caf::anon_send(listener, std::move(events));
  }
};

struct SchedulerApi {
  using Handle = ApiActor;
  SchedulerApi(Handle::pointer, SchedulerObjects* given) : server{given} {}

  Handle::behavior_type behavior() {
    return {[this](const ApiCall& call) { return server->answer(call); },
            [this](const WatchObjects& watch) {
              server->listener = watch.listener;
              server->publish();
            },
            [](Tick) {}};
  }

  SchedulerObjects* server;
};

struct HeartbeatBench {
  explicit HeartbeatBench(HeartbeatOptions::Mode mode = HeartbeatOptions::Mode::automatic) {
    environment.identity = "own_1";
    environment.virtual_origin = world_origin();
    api = spawn_state<SchedulerApi>(host.system(), &server);
    heartbeat = spawn_heartbeat(host.system(), environment, {mode}, api);
  }
  HeartbeatBench(const HeartbeatBench&) = delete;
  HeartbeatBench& operator=(const HeartbeatBench&) = delete;
  ~HeartbeatBench() {
    server.listener = nullptr;
    caf::anon_send_exit(heartbeat, caf::exit_reason::kill);
    caf::anon_send_exit(api, caf::exit_reason::kill);
    host.run_for({});
  }

  std::string calls_in(Duration time) {
    host.run_for(time);
    return join(std::exchange(server.calls, {}), " ");
  }

  Environment environment;
  SchedulerObjects server;
  ActorHost host{ActorHost::Mode::stepped};
  ApiActor api;
  HeartbeatActor heartbeat;
};

TEST_CASE("the heartbeat creates its object, renews it, and deletes it at the end", "[actors]") {
  HeartbeatBench bench;
  bench.server.failures["POST"] = {409};
  CHECK(bench.calls_in(1s) == "GET POST GET POST PATCH");
  CHECK(bench.calls_in(10s) == "GET PATCH");
  CHECK(bench.server.objects.at("own")["status"]["lastUpdateTime"] == "2025-01-01T00:00:10Z");
  caf::anon_send(bench.heartbeat, Resign{});
  CHECK(bench.calls_in(1min) == "DELETE");
}

TEST_CASE("a renewal is five tries, 100 ms apart, and the interval counts from the last", "[actors]") {
  HeartbeatBench bench;
  bench.server.failures["GET"] = {500, 500, 500, 500, 500};
  CHECK(bench.calls_in(350ms) == "GET GET GET GET");
  CHECK(bench.calls_in(10s) == "GET");
  CHECK(bench.calls_in(100ms) == "GET POST PATCH");
}

TEST_CASE("the heartbeat stands back while Gödel's is alive, unless it is told not to", "[actors]") {
  const auto mode = GENERATE(HeartbeatOptions::Mode::automatic, HeartbeatOptions::Mode::on);
  HeartbeatBench bench{mode};
  bench.host.run_for(1s);
  bench.server.objects["godel"] =
      from_yaml("metadata: {name: godel}, status: {lastUpdateTime: '2025-01-01T00:00:00Z'}");
  bench.server.publish();
  bench.host.run_for(100s);
  CHECK(bench.server.objects.contains("own") == (mode == HeartbeatOptions::Mode::on));
  bench.host.run_for(40s);
  CHECK(bench.server.objects.contains("own"));
}

TEST_CASE("only the leader deletes dead objects, and only troupe's", "[actors]") {
  const bool leads = GENERATE(true, false);
  HeartbeatBench bench;
  bench.environment.writes_until = leads ? never : Instant::min();
  bench.server.objects = {{"dead", scheduler_object("dead", false)}, {"godel", from_yaml("metadata: {name: godel}")}};
  bench.host.run_for(110s);
  CHECK(bench.server.objects.size() == 3);
  bench.host.run_for(30s);
  CHECK(bench.server.objects.contains("dead") != leads);
  CHECK(bench.server.objects.contains("godel"));
}

TEST_CASE("any host name gives a valid instance name", "[actors]") {
  CHECK(instance_name_for("My_Host") == "my-host");
  CHECK(instance_name_for("-a-..b_") == "a.b");
  CHECK(instance_name_for("___") == "troupe");
}

}  // namespace
}  // namespace troupe::test

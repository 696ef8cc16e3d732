#include "tests/support/queues.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

PodBuilder succeeded(const std::string& group, int index) {
  return member(group, index).on("n1").status("phase: Succeeded");
}

SchedulerConfig named(std::string_view scheduler) {
  return config_with(cat("leaderElection: {leaderElect: false}, profiles: [{schedulerName: ", scheduler, "}]"));
}

TEST_CASE("a PodGroup is admitted with the minResources that Volcano's controllers write", "[actors]") {
  const int gpus = GENERATE(8, 9);
  World world{{node("n1").has("nvidia.com/gpu: 8"), queue("default", "capability: {nvidia.com/gpu: 8, limits.cpu: 1}"),
               group("g", cat("minMember: 1, minResources: {count/pods: '1', pods: '1', cpu: '1', requests.cpu: '1', "
                              "limits.cpu: '64', limits.memory: 1Ti, nvidia.com/gpu: ",
                              gpus, ", requests.nvidia.com/gpu: ", gpus, "}"))}};
  world.start();
  world.run_for(1s);
  CHECK((world.phase_of("g") == "Inqueue") == (gpus == 8));
}

TEST_CASE("Completed is final, and new pods under it are a new run", "[actors]") {
  const bool restarts = GENERATE(false, true);
  const bool is_cleaned_up = GENERATE(false, true);
  CAPTURE(restarts, is_cleaned_up);
  const auto* spec = "minMember: 2, queue: q, minResources: {cpu: 4}";
  World world{
      {node("n1").cpu(8), queue("q", "capability: {cpu: 4}"), group("g", spec), succeeded("g", 0), succeeded("g", 1)}};
  auto instance = world.start();
  const auto settle = [&] {
    world.run_for(1s);
    if (!restarts) return;
    world.shut_down(instance);
    world.run_for(1s);
    instance = world.start();
    world.run_for(1s);
  };
  settle();
  for (int i = 0; is_cleaned_up && i < 2; ++i) world.remove(succeeded("g", i));
  settle();
  world.put(group("next", spec));
  settle();
  CHECK(world.phase_of("g") == "Completed");
  CHECK(world.phase_of("next") == "Inqueue");

  world.remove(group("next", spec));
  world.put(member("g", 2).cpu(2).metadata(born(1min)));
  settle();
  CHECK(world.running().empty());
  world.put(member("g", 3).cpu(2).metadata(born(1min)));
  settle();
  CHECK(world.running() == "g-2 g-3");
  CHECK(world.phase_of("g") == "Running");
}

TEST_CASE("a PodGroup of another scheduler's pods is not written", "[actors]") {
  World world{{node("n1"), group("theirs", "minMember: 1"), member("theirs", 0).spec("schedulerName: other"),
               group("ours", "minMember: 1"), member("ours", 0)}};
  world.start();
  world.run_for(1min);
  CHECK(world.phase_of("ours") == "Running");
  CHECK(world.phase_of("theirs").empty());
}

TEST_CASE("while troupe stands back, it neither binds nor marks the pods that name volcano", "[actors]") {
  World world{{node("n1"), queue("q"), pod("lone").spec("schedulerName: volcano")}};
  world.cluster.cache().access.yielded = queue_kinds;
  world.start({named("volcano")});
  world.run_for(1min);
  CHECK(world.cluster.writes() == 0);
  CHECK(world.events.empty());
}

TEST_CASE("nothing is evicted for a pod that names volcano unless --evict asks for it", "[actors]") {
  const auto [scheduler, flag, evicts] = GENERATE(table<std::string, std::string, bool>({{"volcano", "", false},
                                                                                         {"volcano", "reclaim", false},
                                                                                         {"volcano", "preempt", true},
                                                                                         {"troupe", "", true},
                                                                                         {"troupe", "none", false}}));
  const bool is_queued = GENERATE(false, true);
  CAPTURE(scheduler, flag, is_queued);
  const auto whole_node = [&, name = scheduler](const std::string& pod_name) {
    return (is_queued ? lone_pod(pod_name, "q") : pod(pod_name)).cpu(4).spec("schedulerName: " + name);
  };
  World world{{node("n1"), queue("q"), whole_node("low").on("n1"), whole_node("high").priority(9)}};
  auto config = named(scheduler);
  if (!flag.empty()) config.evictions = EvictionFlags::parse(flag);
  world.start({config});
  world.run_for(10min);
  CHECK((world.running() != "low") == evicts);
}

}  // namespace

}  // namespace troupe::test

#include "tests/support/devices.hpp"

#include "core/explain/forecast.hpp"
#include "core/explain/wait_report.hpp"
#include "tests/support/quotas.hpp"
#include "tests/support/racks.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

void submit(World& world, const std::vector<Object>& objects) {
  for (const auto& object : objects) world.put(object);
  world.run_for(1s);
}

std::string devices_of(World& world, const std::string& claim) {
  const auto& allocation = world.stored<ResourceClaim>(Kind::resource_claim, "default/" + claim).allocation;
  return allocation ? devices_in(**allocation) : "";
}

std::string allocated_in(World& world, const std::string& name) {
  world.run_for(10s);
  return amounts_text(world.stored<Queue>(Kind::queue, name).usage.allocated, "=", "");
}

WaitReport report_on(World& world, const std::string& uid) {
  WaitReport report;
  world.inspect([&](Ledger& ledger, const Profiles& profiles) {
    report = wait_report_of(ledger, profiles, uid, world_origin());
  });
  return report;
}

Object rack_link(const std::string& rack) {
  return pool_of("link-" + rack, "{name: l}",
                 cat("nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: [", rack,
                     "]}]}]}"));
}

TEST_CASE("a pod is not tried until its claim exists", "[devices]") {
  World world{{node("n1"), gpu_class(), gpus_on("n1", 1), using_claims(pod("p"), {"c"})}};
  world.start();
  world.run_for(1min);
  CHECK(world.reason_of("p").empty());
  CHECK(report_on(world, "p").summary == "resourceclaim \"c\" not found");
  submit(world, {claim_for("c")});
  CHECK(world.node_of("p") == "n1");
  CHECK(devices_of(world, "c") == "n1/g0");
}

TEST_CASE("a refused bind gives the devices back", "[devices]") {
  World world{{node("n1"), gpu_class(), gpus_on("n1", 1)}};
  world.cluster.bind_guard = [](const Binding& binding) {
    return binding.pod->name == "b" ? std::nullopt : std::optional<std::string>{"no"};
  };
  world.start({.max_errors = 1});
  submit(world, with_claim(pod("a")));
  CHECK(devices_of(world, "a").empty());
  submit(world, {pod("extended").requests("nvidia.com/gpu: 1")});
  CHECK(world.cluster.cache().list(Kind::resource_claim).size() == 1);
  submit(world, with_claim(pod("b")));
  CHECK(devices_of(world, "b") == "n1/g0");
}

TEST_CASE("a preemptor takes the cheapest holder's device, and no other pod gets it meanwhile", "[devices]") {
  const std::string in_queue = GENERATE("", "default");
  World world{{node("n1"), gpu_class(), gpus_on("n1", 2), pod("idle").on("n1")}};
  if (!in_queue.empty()) world.put(queue(in_queue));
  world.start();
  submit(world, with_claim(pod("mid").priority(5)));
  submit(world, with_claim(pod("low")));
  submit(world, with_claim(pod("older")));
  const auto report = report_on(world, "older");
  CHECK(report.blocker == WaitCause::devices);
  CHECK_THAT(
      report.summary,
      Catch::Contains("wants 1 device; 2 match and 0 of those are free; device g0 is held by claim default/mid"));
  CHECK(report.is_verified);

  submit(world, with_claim(pod("urgent").priority(10)));
  world.run_for(2min);
  CHECK(world.running() == "idle mid urgent");
  CHECK(devices_of(world, "urgent") == "n1/g1");
}

TEST_CASE("a shared claim comes free only with all its pods, on whatever nodes", "[devices]") {
  const auto [other_priority, running] = GENERATE(table<int, std::string>({{1, "urgent"}, {20, "first second"}}));
  World world{racks({{"a", 2}})};
  world.start();
  submit(world, {gpu_class(), rack_link("a"), claim_for("link"), using_claims(pod("first").cpu(3), {"link"})});
  submit(world, {using_claims(pod("second").cpu(3).priority(other_priority), {"link"})});
  REQUIRE(world.running() == "first second");
  submit(world, with_claim(pod("urgent").priority(10)));
  world.run_for(2min);
  CHECK(world.running() == running);
  CHECK(world.cluster.evictions().size() == (other_priority == 1 ? 2 : 0));
}

TEST_CASE("a gang's shared claim is allocated where it reaches room for all", "[devices]") {
  World world{racks({{"a", 2}, {"b", 3}, {"c", 2}})};
  std::vector objects{gpu_class(),    rack_link("a"),    rack_link("b"),
                      rack_link("c"), claim_for("link"), group("g", "minMember: 3")};
  for (int i = 0; i < 3; ++i) objects.push_back(using_claims(member("g", i).cpu(4), {"link"}));
  world.start();
  submit(world, objects);
  CHECK(world.running() == "g-0 g-1 g-2");
  CHECK(devices_of(world, "link") == "link-b/l");
}

TEST_CASE("a gang takes later entries if the first would leave a member out", "[devices]") {
  World world{{node("n1"), gpu_class(), gpus_on("n1", 4), group("g", "minMember: 3")}};
  for (int i = 0; i < 3; ++i) {
    world.put(claim_with(cat("c", i),
                         "requests: [{name: r, firstAvailable: [{name: two, deviceClassName: gpu, count: 2}, {name: "
                         "one, deviceClassName: gpu}]}]"));
    world.put(using_claims(member("g", i), {cat("c", i)}));
  }
  world.start();
  world.run_for(1s);
  CHECK(world.running() == "g-0 g-1 g-2");
}

TEST_CASE("a gang that requires a rack counts devices, also when it evicts", "[devices]") {
  World world{racks({{"a", 2}, {"b", 2}})};
  for (const auto* name : {"a-0", "a-1", "b-0", "b-1"}) world.put(gpus_on(name, 2));
  world.start();
  submit(world, {gpu_class(), blocks_and_racks(), priority_class("high", 10)});
  for (const auto* name : {"a-0", "a-1", "b-1"})
    submit(world, with_claim(pod(cat("on-", name)).spec(cat("nodeSelector: {kubernetes.io/hostname: ", name, "}"))));
  world.put(group_within("rack", "g", 2, "priorityClassName: high"));
  for (int i = 0; i < 2; ++i) submit(world, with_claim(member("g", i), "count: 2"));
  world.run_for(2min);
  CHECK(world.running() == "g-0 g-1 on-a-0 on-a-1");
}

TEST_CASE("a Queue pays for a shared claim once, and for a share its part", "[devices]") {
  World world{{node("n1"), gpu_class(), gpus_on("n1", 2, shared_gpu), queue("a"), queue("b"),
               claim_for("c", "capacity: {requests: {memory: 20Gi}}")}};
  world.start();
  submit(world, {using_claims(lone_pod("first", "a"), {"c"})});
  submit(world, {using_claims(lone_pod("second", "b"), {"c"})});
  const std::string quarter = "deviceclass/gpu=1,memory.deviceclass/gpu=20Gi,nvidia.com/gpu=250m,pods=1";
  CHECK(allocated_in(world, "a") == quarter);
  CHECK(allocated_in(world, "b") == "pods=1");
  world.remove(Shared{world.pod_named("first")});
  CHECK(allocated_in(world, "b") == quarter);
}

TEST_CASE("a limit holds at the real charge, and can force a later entry", "[devices]") {
  const bool is_quota = GENERATE(false, true);
  World world{{node("n1"), gpu_class(), gpus_on("n1", 8),
               is_quota ? quota("team", "", "nvidia.com/gpu: 3") : queue("team", "capability: {nvidia.com/gpu: 3}")}};
  const auto of_team = [&](const std::string& name) {
    return is_quota ? in_quota(pod(name), "team") : lone_pod(name, "team");
  };
  world.start();
  submit(world, with_claim(of_team("all"), "allocationMode: All"));
  CHECK_THAT(world.message_of("all"), Catch::Contains("team") && Catch::Contains("nvidia.com/gpu"));
  submit(world, {claim_with("c",
                            "requests: [{name: r, firstAvailable: [{name: four, deviceClassName: gpu, count: 4}, "
                            "{name: two, deviceClassName: gpu, count: 2}]}]"),
                 using_claims(of_team("modest"), {"c"})});
  CHECK(devices_of(world, "c") == "n1/g0 n1/g1");
  CHECK(world.running() == "modest");
}

TEST_CASE("three thirds fit one GPU, though their charges are rounded up", "[devices]") {
  World world{{node("n1"), gpu_class(), gpus_on("n1", 1, shared_gpu), queue("default")}};
  for (const auto* name : {"a", "b", "c", "d"})
    world.put(pod(name).requests("nvidia.com/gpu: 1").metadata("annotations: {gpu-fraction: '0.3333'}"));
  world.put(pod("bare").metadata("annotations: {gpu-memory: '1000'}"));
  world.start();
  world.run_for(1s);
  CHECK(world.running() == "a b c");
  CHECK_THAT(world.message_of("bare"), Catch::Contains("write `nvidia.com/gpu: 1`"));
}

TEST_CASE("a Queue reclaims its share of the devices", "[devices]") {
  World world{{node("n1"), gpu_class(), gpus_on("n1", 4), queue("a"), queue("b")}};
  world.start();
  for (const auto* team : {"a", "b"}) {
    for (int i = 0; i < 4; ++i) submit(world, with_claim(lone_pod(cat(team, i), team, i * 1s)));
  }
  world.run_for(5min);
  CHECK(world.running() == "a0 a1 b0 b1");
}

TEST_CASE("a limit on a GPU model sends a pod to another", "[devices]") {
  const auto with_gpus = [](const std::string& model) {
    return node(model == "T4" ? "slow" : "fast").has("nvidia.com/gpu: 2").labels("nvidia.com/gpu.product: " + model);
  };
  World world{{with_gpus("H100"), with_gpus("T4"), queue("team", "capability: {nvidia.com/gpu.H100: 1}")}};
  for (const auto* name : {"a", "b", "c", "d"}) world.put(lone_pod(name, "team").requests("nvidia.com/gpu: 1"));
  world.start();
  CHECK(allocated_in(world, "team") == "nvidia.com/gpu=3,nvidia.com/gpu.H100=1,nvidia.com/gpu.T4=2,pods=3");
  CHECK_THAT(world.message_of("d"), Catch::Contains("queue team resource quota insufficient: nvidia.com/gpu.H100"));
}

TEST_CASE("the reservation holds devices, and only pods that end in time may use them", "[devices]") {
  World world{{node("n1"), gpu_class(), gpus_on("n1", 2), queue("q"),
               group("g", "minMember: 1, queue: q", marked("volcano.sh/sla-waiting-time: 1s"))}};
  const auto limited = [](const std::string& name, int seconds) {
    return lone_pod(name, "q", 1s).spec(cat("activeDeadlineSeconds: ", seconds));
  };
  world.start();
  submit(world, with_claim(limited("running", 3600)));
  submit(world, with_claim(member("g", 0), "count: 2"));
  world.run_for(1min);
  submit(world, with_claim(limited("long", 7200)));
  submit(world, with_claim(limited("short", 60)));
  CHECK(world.running() == "running short");
  world.inspect([](Ledger& ledger, const Profiles& profiles) {
    const Forecast forecast{ledger, profiles.config(), world_origin() + 70s};
    const auto* start = forecast.start_of("g-0");
    CHECK((start ? std::chrono::floor<std::chrono::minutes>(start->at - world_origin()) : 0min) == 60min);
  });
}

TEST_CASE("workers and restarts give no device twice", "[devices]") {
  World world{{gpu_class()}};
  for (const auto* name : {"a", "b", "c"}) submit(world, {node(name), gpus_on(name, 4)});
  world.start({.batch_size = 2, .schedulers = 3});
  world.start_worker();
  world.run_for(5s);
  for (int i = 0; i < 20; ++i) {
    for (const auto& object : with_claim(pod(cat("p", i)))) world.put(object);
  }
  for (int steps = GENERATE(10, 25, 40); steps > 0; --steps) world.step();
  world.crash("binder");
  world.run_for(1min);
  std::multiset<std::string> held;
  for (int i = 0; i < 20; ++i) {
    const auto devices = devices_of(world, cat("p", i));
    CHECK(devices.substr(0, 1) == world.node_of(cat("p", i)));
    if (!devices.empty()) held.insert(devices);
  }
  CHECK(held.size() == 12);
  CHECK(std::set(held.begin(), held.end()).size() == 12);
}

}  // namespace
}  // namespace troupe::test

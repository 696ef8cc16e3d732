#include "core/explain/wait_report.hpp"
#include "tests/support/queues.hpp"
#include "tests/support/quotas.hpp"
#include "tests/support/storage.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

std::string summary_for(World& world, const std::string& name) {
  std::string summary;
  world.inspect([&](Ledger& ledger, const Profiles& profiles) {
    summary = wait_report_of(ledger, profiles, name, world_origin()).summary;
  });
  return summary;
}

TEST_CASE("a cooldown on the pod, its PodGroup or its Queue protects it for that long", "[actors]") {
  const auto on = std::string{GENERATE("pod", "group", "queue")};
  const auto mark = [&](std::string_view where) { return marked(where == on ? "volcano.sh/cooldown-time: 10m" : ""); };
  World world{{node("n1"), queue("q", "", mark("queue")), group("old", "queue: q", mark("group")),
               member("old", 0)
                   .cpu(4)
                   .on("n1")
                   .labels(on == "pod" ? "volcano.sh/cooldown-time: 10m" : "")
                   .status(cat("startTime: '", format_time(world_origin()), "'")),
               lone_pod("urgent", "q").cpu(4).priority(9)}};
  world.start();
  world.run_for(9min);
  CHECK(world.running() == "old-0");
  world.run_for(2min);
  CHECK(world.running() == "urgent");
}

TEST_CASE("these evict nothing", "[actors]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
  };
  const auto claimant = lone_pod("new", "b").cpu(4);
  for_rows<Row>(
      {{"a PodGroup opts out",
        {group("old", "queue: a", marked("volcano.sh/preemptable: 'false'")), member("old", 0).cpu(1).on("n1"),
         claimant}},
       {"a DaemonSet's pod is in no queue",
        {queue("default"),
         pod("old-0").cpu(1).on("n1").metadata("ownerReferences: [{kind: DaemonSet, name: logs, controller: true}]"),
         claimant}},
       {"the PodGroup's class never preempts",
        {object(Kind::priority_class, "patient", "value: 9, preemptionPolicy: Never"),
         lone_pod("old-0", "b").cpu(1).on("n1"), group("new", "queue: b, priorityClassName: patient"),
         member("new", 0).cpu(4)}}},
      [](Row row) {
        row.objects.insert(row.objects.end(), {node("n1"), queue("a"), queue("b", "deserved: {cpu: 4}")});
        World world{row.objects};
        world.start();
        world.run_for(10min);
        CHECK(world.running() == "old-0");
      });
}

TEST_CASE("a pod that waits for a gang's node is woken when a member on another node may be evicted", "[actors]") {
  World world{{node("n1"), node("n2").cpu(1), group("g", "minMember: 2"), member("g", 0).cpu(4).on("n1"),
               member("g", 1).cpu(1).on("n2").labels("volcano.sh/cooldown-time: 1m"),
               pod("urgent").cpu(4).priority(9)}};
  world.start();
  world.run_for(2min);
  CHECK(world.running() == "urgent");
}

TEST_CASE("of members made in one second, the one that is placed first goes last", "[actors]") {
  World world{{node("n1").cpu(2), group("g", "minMember: 1"), member("g", 0).cpu(1).on("n1").metadata("uid: z"),
               member("g", 1).cpu(1).on("n1").metadata("uid: a"), pod("urgent").cpu(1).priority(9)}};
  world.start();
  world.run_for(1min);
  CHECK(world.running() == "g-0 urgent");
}

TEST_CASE("a preemptor plans anew when its victim is stuck or its node is lost", "[actors]") {
  const bool has_queue = GENERATE(false, true);
  const auto first = pod("first").cpu(4).on("n1").spec("terminationGracePeriodSeconds: 3600");
  World world{
      {node("n1"), node("n2"), first, pod("second").cpu(4).on("n2").priority(5), pod("urgent").cpu(4).priority(9)}};
  if (has_queue) world.put(queue("default"));
  world.start();
  world.run_for(1s);
  REQUIRE(world.running() == "second");
  SECTION("stuck") {
    auto stuck = world.pod_named("first");
    stuck.gone_by = world_origin() + 10s;
    world.put(Shared<Pod>{stuck});
    world.run_for(38s);
    CHECK(world.running() == "second");
  }
  SECTION("lost") {
    world.put(node("n1").taints("{key: node.kubernetes.io/unreachable, effect: NoSchedule}"));
    world.run_for(2s);
    CHECK(world.running().empty());
  }
  world.run_for(1min);
  CHECK(world.running() == "urgent");
}

TEST_CASE("a gang with a member that cannot be deleted stays whole, and another goes", "[actors]") {
  World world{{node("n1"), node("n2"), queue("q"), group("guarded", "queue: q, minMember: 2"),
               member("guarded", 0).cpu(2).on("n1"), member("guarded", 1).cpu(2).on("n1"),
               lone_pod("other", "q").cpu(4).on("n2").priority(5), lone_pod("urgent", "q").cpu(4).priority(9)}};
  world.cluster.eviction_guard = [](const Eviction& eviction) {
    return eviction.victim->name == "guarded-1" ? std::optional<std::string>{"a policy forbids it"} : std::nullopt;
  };
  world.start();
  world.run_for(1min);
  CHECK(world.running() == "guarded-0 guarded-1 urgent");
  world.put(lone_pod("next", "q").cpu(4).priority(9));
  world.run_for(5s);
  CHECK_THAT(summary_for(world, "next"),
             Contains("refused to delete pod default/guarded-1 for it: a policy forbids it"));
}

TEST_CASE("a gang that an earlier troupe began to evict goes whole, and one that it only marked stays", "[actors]") {
  const auto marked_member = [](int index) {
    return member("g", index)
        .on("n1")
        .status(
            "conditions: [{type: DisruptionTarget, status: 'True', reason: PreemptionByScheduler, "
            "message: 'troupe: reclaiming, with its whole gang'}]");
  };
  const int minimum = GENERATE(2, 3);
  World world{{node("n1"), group("g", cat("minMember: ", minimum)), marked_member(0), marked_member(1)}};
  world.start();
  world.run_for(1s);
  CHECK(world.running() == (minimum == 2 ? "g-0 g-1" : ""));
}

TEST_CASE("of two broken gangs that block each other, the later is released after its waiting time", "[actors]") {
  World world{{node("n1").cpu(1), node("n2").cpu(1)}};
  for (const auto& [name, host] : {std::pair{"a", "n1"}, {"b", "n2"}}) {
    world.put(group(name, "minMember: 2"));
    world.put(member(name, 0).cpu(1).on(host));
    world.put(member(name, 1).cpu(1));
  }
  auto config = profile_with();
  const bool releases = GENERATE(true, false);
  config.evictions = EvictionFlags{true, true, releases};
  world.start({.config = config});
  world.run_for(29min);
  CHECK(world.running() == "a-0 b-0");
  world.run_for(2min);
  CHECK(world.running() == (releases ? "a-0 a-1" : "a-0 b-0"));
  CHECK(world.notes("Evict") == std::vector<std::string>(releases ? 1 : 0, "Pod is evicted, because of release"));
}

TEST_CASE("no member is bound until all have their volumes", "[actors]") {
  World world{{node("n1"), static_class(), claim("data", 1), volume("v", 1), group("g", "minMember: 2"), member("g", 0),
               member("g", 1).claims({"data"}), member("g", 2)}};
  world.cluster.plays_volume_controller = false;
  world.start();
  world.run_for(1min);
  CHECK(world.running().empty());
  auto bound = world.stored<Claim>(Kind::claim, "default/data");
  bound.volume = "v";
  bound.bind_completed = true;
  SECTION("the volume comes") {
    world.put(Shared<Claim>{bound});
    world.run_for(1s);
    CHECK(world.running() == "g-0 g-1 g-2");
  }
  SECTION("a fellow is deleted first") {
    for (const int index : {0, 2}) world.remove(member("g", index));
    world.put(Shared<Claim>{bound});
    world.run_for(1min);
    CHECK(world.running().empty());
  }
}

TEST_CASE("a driver leaves the room that a started gang's executors need", "[actors]") {
  World world{{node("n1").cpu(3)}};
  for (const auto* name : {"a", "b"}) {
    world.put(queue(name));
    world.put(group(name, cat("minResources: {cpu: 3}, queue: ", name)));
    world.put(member(name, 0).cpu(1));
  }
  world.start();
  world.run_for(1s);
  CHECK_THAT(summary_for(world, "b-0"), Contains("needed by gangs that have started"));
  world.put(member("a", 1).cpu(2));
  world.run_for(1s);
  CHECK(world.running() == "a-0 a-1");
  for (const int index : {0, 1}) world.put(member("a", index).on("n1").status("phase: Succeeded"));
  world.run_for(1s);
  CHECK(world.node_of("b-0") == "n1");
}

TEST_CASE("a Succeeded member counts after its pod is deleted, unless it only ended by that", "[actors]") {
  const bool restarts = GENERATE(false, true);
  const bool was_stopped = GENERATE(false, true);
  World world{{node("n1"), group("g", "minMember: 2"), member("g", 0).on("n1"), member("g", 1).on("n1")}};
  world.start();
  world.run_for(1s);
  auto done = member("g", 0).on("n1");
  if (was_stopped) world.put(done.metadata(cat("deletionTimestamp: '", format_time(world_origin()), "'")));
  world.run_for(1s);
  world.put(done.status("phase: Succeeded"));
  world.run_for(1s);
  world.remove(done);
  world.remove(member("g", 1));
  world.run_for(1s);
  if (restarts) world.crash("binder");
  world.put(member("g", 2));
  world.run_for(10s);
  CHECK(world.running() == (was_stopped ? "" : "g-2"));
}

TEST_CASE("admission lets through the gang that crosses the cluster's size, and passes over one that fits no node",
          "[actors]") {
  World world{{node("n1"), node("n2"), queue("q", "capability: {cpu: 20}")}};
  const auto add = [&](const std::string& name, int cores, Duration at) {
    world.put(group(name, cat("queue: q, minResources: {cpu: ", cores, "}"), cat("metadata: {", born(at), "}")));
  };
  add("huge", 5, 0s);
  world.put(member("huge", 0).cpu(5));
  add("first", 6, 1s);
  add("crossing", 6, 2s);
  add("last", 1, 3s);
  world.start();
  world.run_for(1s);
  CHECK(world.phase_of("crossing") == "Inqueue");
  CHECK(world.phase_of("last") == "Pending");
  CHECK_THAT(join(world.notes("Unschedulable"), "\n"), Contains("queue q resource quota insufficient: cpu"));
  world.remove(group("first", ""));
  world.run_for(1s);
  CHECK(world.phase_of("last") == "Inqueue");
  CHECK(world.stored<PodGroup>(Kind::pod_group, "default/last").status.conditions.at(0).status == "False");
}

TEST_CASE("workloads together ask an autoscaler for no more than their capability", "[actors]") {
  World world{{node("n1"), pod("wall").cpu(4).on("n1").priority(9), queue("q", "capability: {cpu: 8}"),
               lone_pod("nowhere", "q").cpu(4).spec("nodeSelector: {pool: none}")}};
  for (int i = 1; i <= 4; ++i) world.put(lone_pod(cat("p", i), "q", i * 1s).cpu(4));
  const auto reasons = [&](const std::vector<std::string>& names) {
    std::vector<std::string> found;
    std::ranges::transform(names, std::back_inserter(found), [&](const auto& name) { return world.reason_of(name); });
    return join(found, " ");
  };
  world.start();
  world.run_for(1s);
  CHECK(reasons({"nowhere", "p1", "p2", "p3"}) == "Unschedulable Unschedulable Unschedulable WaitingForQueue");
  world.remove(pod("p1"));
  world.run_for(1s);
  CHECK(reasons({"p2", "p3", "p4"}) == "Unschedulable Unschedulable WaitingForQueue");
}

TEST_CASE("queues share only the nodes that their pods can use", "[actors]") {
  const bool tolerates = GENERATE(false, true);
  World world{{node("n1"), node("n2").taints("{key: special, effect: NoSchedule}"), queue("a"), queue("b")}};
  for (int i = 0; i < 4; ++i) {
    world.put(lone_pod(cat("a", i), "a").cpu(1).on("n1").spec(tolerates ? "tolerations: [{operator: Exists}]" : ""));
    world.put(lone_pod(cat("b", i), "b").cpu(1));
  }
  world.start();
  world.run_for(1min);
  CHECK(world.cluster.evictions().size() == (tolerates ? 0 : 2));
}

TEST_CASE("a Queue keeps its own and its children's pods to its node groups and namespaces", "[actors]") {
  const auto in_group = [](const std::string& name) { return node(name).labels("volcano.sh/nodegroup-name: " + name); };
  World world{
      {in_group("dear").cpu(64), in_group("cheap"), in_group("best"), in_group("broken").cpu(64),
       queue("top",
             "affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [cheap, best, broken], "
             "preferredDuringSchedulingIgnoredDuringExecution: [best]}}"),
       queue("q",
             "parent: top, affinity: {nodeGroupAntiAffinity: "
             "{requiredDuringSchedulingIgnoredDuringExecution: [broken]}}",
             marked("troupe/namespaces: 'web, default'")),
       queue("private", "", marked("troupe/namespaces: web")), lone_pod("stranger", "private")}};
  for (int i = 0; i < 3; ++i) world.put(lone_pod(cat("p", i), "q").cpu(3));
  world.start();
  world.run_for(1s);
  CHECK(world.node_of("p0") == "best");
  CHECK(world.node_of("p1") == "cheap");
  CHECK_THAT(world.message_of("p2"), Contains("didn't match the affinity of queue top"));
  CHECK(world.message_of("stranger") == "queue private does not take namespace default");
}

TEST_CASE("limits that cannot hold, and marks that cannot be read, get a Warning", "[actors]") {
  World world{{node("n1"), queue("greedy", "guarantee: {resource: {cpu: 99}}"), queue("typo", "capability: {gpu: 1}"),
               queue("old", "", marked("volcano.sh/hierarchy: root/a")), group("g", "priorityClassName: none"),
               group("h", "", marked("volcano.sh/cooldown-time: soon"))}};
  for (std::size_t level = 0; level <= most_tree_depth; ++level)
    world.put(queue(cat("level", level + 1), level == 0 ? "" : cat("parent: level", level)));
  world.start();
  world.run_for(1s);
  CHECK_THAT(join(world.notes("InvalidQueue"), "\n"), Contains("cannot cover its guarantee of cpu") &&
                                                          Contains("gpu, which no node has") &&
                                                          Contains("more than 64 levels"));
  CHECK(world.notes("Unsupported").size() == 1);
  CHECK_THAT(join(world.notes("InvalidPodGroup"), "\n"), Contains("no PriorityClass") && Contains("cooldown-time"));
}

TEST_CASE("quotas do not all starve on an idle cluster, and do not take turns at being revoked", "[actors]") {
  World world{{node("n1").cpu(10), quota("a", "cpu: 5", "cpu: 10"), quota("b", "cpu: 5", "cpu: 10"),
               in_quota(pod("a").metadata(born()).cpu(6), "a"), in_quota(pod("b").metadata(born(1s)).cpu(6), "b"),
               in_quota(pod("c").metadata(born(2s)).cpu(11), "b")}};
  world.start({.config = quota_config("monitorAllQuotas: true")});
  world.run_for(4min);
  CHECK(world.running().empty());
  CHECK(world.reason_of("b") == "Unschedulable");
  CHECK(world.reason_of("c") == "WaitingForQuota");
  world.run_for(1h);
  CHECK(world.running() == "a");
}

TEST_CASE("room that is revoked from a pod above its runtime goes to one within its own", "[actors]") {
  World world{{node("n1").cpu(10), quota("a", "cpu: 5", "cpu: 10"), quota("b", "cpu: 5", "cpu: 10"),
               in_quota(pod("a-0").cpu(6).on("n1"), "a"), in_quota(pod("a-1").cpu(6).priority(5), "a"),
               in_quota(pod("b").cpu(5), "b")}};
  auto config = quota_config("monitorAllQuotas: true");
  config.evictions = EvictionFlags{};
  world.start({.config = config});
  world.run_for(1h);
  CHECK(world.running() == "b");
  CHECK(world.cluster.evictions().size() == 1);
}

TEST_CASE("a dry run lists whom troupe would evict, once", "[actors]") {
  World world{
      {node("n1"), node("n2"), queue("a"), queue("b", "deserved: {cpu: 4}"), lone_pod("old", "a").cpu(4).on("n1"),
       lone_pod("older", "a").cpu(4).on("n2").labels("volcano.sh/preemptable: 'false'"), lone_pod("new", "b").cpu(4)}};
  auto config = profile_with();
  config.dry_run = true;
  world.start({.config = config});
  world.run_for(1min);
  world.put(pod("bystander"));
  world.run_for(1min);
  const auto listed = world.environment().trial.with([](const DryRunTally& tally) { return tally.evictions; });
  REQUIRE(listed.size() == 1);
  CHECK(listed.front().text() == "troupe would evict pod default/old from n1 for default/new, by reclaim");
  CHECK(world.cluster.writes() == 0);
}

}  // namespace
}  // namespace troupe::test

#include "tests/support/queues.hpp"
#include "tests/support/storage.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

const GroupStatus& status_of(World& world, const std::string& name) {
  return world.stored<PodGroup>(Kind::pod_group, "default/" + name).status;
}

/// `size` members of one CPU each, on the node if one is given.
void add_gang(World& world, const std::string& name, int size, std::string_view spec, std::string_view node = "",
              Duration at = {}) {
  world.put(group(name, spec, cat("metadata: {", born(at), "}")));
  for (int i = 0; i < size; ++i) world.put(node.empty() ? member(name, i).cpu(1) : member(name, i).cpu(1).on(node));
}

TEST_CASE("a gang goes through its phases, and holds nothing until its minimum fits", "[actors]") {
  World world{{node("n1").cpu(2), group("g", "minMember: 3"), member("g", 0).cpu(1), member("g", 1).cpu(1)}};
  world.start();
  world.run_for(1s);
  CHECK(status_of(world, "g").phase == "Inqueue");
  CHECK(status_of(world, "g").conditions.at(0).reason == "NotEnoughTasks");

  world.put(member("g", 2).cpu(1));
  world.run_for(1s);
  CHECK(world.running().empty());
  CHECK_THAT(status_of(world, "g").conditions.at(0).message,
             Contains("3/3 tasks in gang unschedulable: 0/1 nodes are available"));

  world.put(node("n2"));
  world.run_for(1s);
  CHECK(world.running() == "g-0 g-1 g-2");
  CHECK(status_of(world, "g").phase == "Running");
  CHECK(status_of(world, "g").conditions.at(0).status == "False");

  world.remove(member("g", 2));
  world.run_for(1s);
  CHECK(status_of(world, "g").phase == "Unknown");
  for (int i = 0; i < 3; ++i) world.put(member("g", i).on("n1").status("phase: Succeeded"));
  world.run_for(1s);
  CHECK(status_of(world, "g").phase == "Completed");
}

TEST_CASE("only a pod that more nodes would help looks unschedulable to an autoscaler", "[actors]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
    std::string reason;
    std::string message;
  };
  const auto pair = group("g", "minMember: 2, queue: q");
  for_rows<Row>(
      {{"short of nodes", {queue("q"), pair}, "Unschedulable", "pod group is not ready"},
       {"no PodGroup", {}, "WaitingForGang", "pod group g not found"},
       {"too few members", {queue("q"), group("g", "minMember: 3, queue: q")}, "WaitingForGang", "it needs 1 more pod"},
       {"no Queue", {pair}, "WaitingForQueue", "queue q not found"},
       {"a closed Queue", {queue("q", "", "status: {state: Closed}"), pair}, "WaitingForQueue", "queue q is Closed"},
       {"an inner Queue", {queue("q"), queue("leaf", "parent: q"), pair}, "WaitingForQueue", "queue q has children"},
       {"capability",
        {node("n2"), queue("q", "capability: {cpu: 5}"), pair},
        "WaitingForQueue",
        "queue q resource quota insufficient: cpu"},
       {"capability and nodes", {queue("q", "capability: {cpu: 5}"), pair}, "WaitingForQueue", ""},
       {"minResources above the cluster",
        {queue("q"), group("g", "minMember: 2, queue: q, minResources: {cpu: 6}")},
        "Unschedulable",
        "only 1 of the 2 pods"}},
      [](Row row) {
        row.objects.insert(row.objects.end(), {node("n1"), member("g", 0).cpu(3), member("g", 1).cpu(3)});
        World world{row.objects};
        world.start();
        world.run_for(1s);
        CHECK(world.running().empty());
        CHECK(world.reason_of("g-0") == row.reason);
        CHECK_THAT(world.message_of("g-0"), Contains(row.message));
      });
}

TEST_CASE("members see each other's roles, affinity and volumes", "[actors]") {
  World world{{node("n1"), node("n2"), static_class(), claim("a", 1), claim("b", 1), volume("v1", 1)}};
  world.start();
  SECTION("a lacking role goes first") {
    world.put(group("g", "minMember: 2, minTaskMember: {ps: 1}"));
    for (int i = 0; i < 3; ++i) world.put(member("g", i).cpu(4).labels(i == 2 ? "volcano.sh/task-spec: ps" : ""));
    world.run_for(1s);
    CHECK(world.running() == "g-0 g-2");
  }
  SECTION("three that repel each other do not fit on two nodes") {
    world.put(group("g", "minMember: 3"));
    for (int i = 0; i < 3; ++i)
      world.put(member("g", i).labels("app: g").must("podAntiAffinity", over("g", "kubernetes.io/hostname")));
    world.run_for(1s);
    CHECK(world.running().empty());
  }
  SECTION("two claims do not share one volume") {
    world.put(group("g", "minMember: 2"));
    world.put(member("g", 0).claims({"a"}));
    world.put(member("g", 1).claims({"b"}));
    world.run_for(1s);
    CHECK(world.running().empty());
    world.put(volume("v2", 1));
    world.run_for(1s);
    CHECK(world.running() == "g-0 g-1");
  }
}

TEST_CASE("a member whose bind fails keeps its room from others until it is placed", "[actors]") {
  World world{{node("n1").cpu(2)}};
  int refusals = 2;
  world.cluster.bind_guard = [&](const Binding& binding) -> std::optional<std::string> {
    return binding.pod->name == "g-1" && refusals-- > 0 ? std::optional{"not now"} : std::nullopt;
  };
  add_gang(world, "g", 2, "minMember: 2");
  add_gang(world, "later", 1, "", "", 1s);
  world.start();
  world.run_for(1min);
  CHECK(world.running() == "g-0 g-1");
}

TEST_CASE("small gangs backfill until a big one is overdue, and then let it start", "[actors]") {
  World world{{node("n1"), queue("q")}};
  for (int i = 0; i < 4; ++i) world.put(lone_pod(cat("small-", i), "q").cpu(1).on("n1"));
  add_gang(world, "big", 4, "minMember: 4, queue: q");
  world.start();
  int minutes = 0;
  for (; minutes < 30 && world.node_of("big-0").empty(); ++minutes) {
    world.remove(pod(cat("small-", minutes)));
    world.put(lone_pod(cat("small-", minutes + 4), "q", minutes * 1min + 1s).cpu(1));
    world.run_for(61s);
    if (minutes < 5) CHECK(world.node_of(cat("small-", minutes + 4)) == "n1");
  }
  CHECK(minutes == 9);
  CHECK(world.cluster.evictions().empty());
}

TEST_CASE("a pod that has evicted is not held back when others fill the reserved room", "[actors]") {
  const bool is_in_a_queue = GENERATE(false, true);
  World world{{node("n1").cpu(8), queue("q", "weight: 9, priority: 9"), queue("r", "reclaimable: false"),
               lone_pod("big", "q").cpu(6).priority(100),
               lone_pod("victim", "r").cpu(3).on("n1").spec("terminationGracePeriodSeconds: 30")}};
  world.start();
  world.run_for(6min);
  world.put((is_in_a_queue ? lone_pod("claimant", "r", 6min) : pod("claimant"))
                .cpu(2)
                .priority(5)
                .labels("volcano.sh/preemptable: 'false'"));
  world.run_for(1s);
  REQUIRE(world.pod_named("victim").terminating);
  world.put(lone_pod("urgent", "q", 6min).cpu(1).priority(200));
  world.run_for(1min);
  CHECK(world.running() == "claimant urgent");
}

TEST_CASE("reclaim and preemption take spare members, then whole gangs, and nothing in vain", "[actors]") {
  struct Row {
    std::string rule;
    std::string holder_queue;
    std::string holder;
    int size;
    std::string claimant;
    std::string running;
  };
  const std::string untouched = "old-0 old-1 old-2 old-3";
  for_rows<Row>({{"spare members", "", "minMember: 2", 2, "minMember: 2, queue: b", "new-0 new-1 old-0 old-1"},
                 {"a whole gang", "", "minMember: 3", 2, "minMember: 2, queue: b", "new-0 new-1"},
                 {"not above the claimant's share", "", "minMember: 1", 3, "minMember: 3, queue: b", untouched},
                 {"not from an unreclaimable queue", "reclaimable: false", "minMember: 1", 2, "minMember: 2, queue: b",
                  untouched},
                 {"not below a guarantee", "guarantee: {resource: {cpu: 2}}", "minMember: 3", 2,
                  "minMember: 2, queue: b", untouched},
                 {"a lower priority", "", "minMember: 1", 3, "minMember: 3, queue: a, priorityClassName: high",
                  "new-0 new-1 new-2 old-0"},
                 {"not an equal priority", "", "minMember: 1", 1, "queue: a", untouched},
                 {"not for a gang that would not fit", "", "minMember: 1", 5,
                  "minMember: 5, queue: a, priorityClassName: high", untouched}},
                [](const Row& row) {
                  World world{{node("n1"), queue("a", row.holder_queue), queue("b"), priority_class("high", 9)}};
                  add_gang(world, "old", 4, "queue: a, " + row.holder, "n1");
                  add_gang(world, "new", row.size, row.claimant, "", 1s);
                  world.start();
                  world.run_for(5s);
                  const auto evictions = world.cluster.evictions().size();
                  world.crash("binder");
                  world.run_for(1h);
                  CHECK(world.running() == row.running);
                  CHECK(world.cluster.evictions().size() == evictions);
                });
}

TEST_CASE("a pod in no queue preempts a gang whole", "[actors]") {
  World world{{node("n1").cpu(2), node("n2").cpu(1), group("g", "minMember: 2"), member("g", 0).cpu(2).on("n1"),
               member("g", 1).cpu(1).on("n2"), pod("urgent").cpu(2).priority(9)}};
  world.start();
  world.run_for(1min);
  CHECK(world.running() == "urgent");
}

TEST_CASE("a scheduler-plugins PodGroup is a gang with phases of its own", "[actors]") {
  const auto labelled = [](int index) {
    return pod(cat("p", index)).cpu(3).labels("scheduling.x-k8s.io/pod-group: g");
  };
  World world{{node("n1"), custom_object(Kind::co_group, "g", "minMember: 2", ""), labelled(0), labelled(1)}};
  const auto phase = [&] { return world.stored<PodGroup>(Kind::co_group, "default/g").status.phase; };
  world.start();
  world.run_for(1s);
  CHECK(world.running().empty());
  world.put(node("n2"));
  world.run_for(1s);
  CHECK(world.running() == "p0 p1");
  CHECK(phase() == "Scheduling");
  for (const int index : {0, 1}) world.put(labelled(index).on("n1").status("phase: Succeeded"));
  world.run_for(1s);
  world.remove(labelled(0));
  world.run_for(1s);
  CHECK(phase() == "Finished");
}

}  // namespace

TEST_CASE("a gang does not take its victims' share of a capability unless they do go", "[actors]") {
  World world{{node("n1").cpu(8), queue("q", "capability: {cpu: 2}"), priority_class("high", 9)}};
  add_gang(world, "low", 2, "minMember: 2, queue: q", "n1");
  add_gang(world, "urgent", 2, "minMember: 2, queue: q, priorityClassName: high");
  world.cluster.eviction_guard = [](const Eviction&) { return "not now"; };
  world.start();
  world.run_for(1min);
  CHECK(world.running() == "low-0 low-1");

  world.cluster.eviction_guard = nullptr;
  world.run_for(1min);
  CHECK(world.running() == "urgent-0 urgent-1");
}

}  // namespace troupe::test

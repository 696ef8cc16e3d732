#include "core/explain/wait_report.hpp"
#include "tests/support/racks.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

using Objects = std::vector<Object>;

Objects operator+(Objects some, const Objects& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

/// Each takes a whole node.
Objects whole_node_members(const std::string& gang, int count, std::string_view metadata = "") {
  Objects pods;
  for (int i = 0; i < count; ++i) pods.push_back(member(gang, i).cpu(4).metadata(metadata));
  return pods;
}

/// The nodes of the pods GANG-0 and on, with `-` for one that has none.
std::string nodes_of_gang(World& world, const std::string& gang) {
  world.run_for(1min);
  std::vector<std::string> nodes;
  for (int i = 0; world.has_pod(cat(gang, "-", i)); ++i) {
    const auto& node = world.node_of(cat(gang, "-", i));
    nodes.push_back(node.empty() ? "-" : node);
  }
  return join(nodes, " ");
}

Object hyper_node(const std::string& name, int tier, std::string_view members) {
  return custom_object(Kind::hyper_node, name, cat("tier: ", tier, ", members: [", members, "]"), "");
}

Object hyper_rack(const std::string& name) {
  return hyper_node(name, 1, cat("{type: Node, selector: {regexMatch: {pattern: '^", name, "-'}}}"));
}

TEST_CASE("every way to require a rack gets the smallest that holds the gang", "[actors]") {
  struct Row {
    std::string rule;
    Objects objects;
    std::string metadata = "annotations: {scheduling.k8s.io/group-name: g}";
    std::string spec;
  };
  const auto* koordinator =
      R"(gang.scheduling.koordinator.sh/network-topology-spec: '{"gatherStrategy": [{"layer": "R", "strategy": "MustGather"}]}')";
  for_rows<Row>(
      {{"a label key", {group_within("rack", "g", 3)}},
       {"HyperNodes",
        {hyper_rack("a1"), hyper_rack("a2"), hyper_rack("b1"),
         group("g", "minMember: 3, networkTopology: {highestTierAllowed: 1}")}},
       {"Kueue",
        {blocks_and_racks(), group("g", "minMember: 3")},
        "annotations: {scheduling.k8s.io/group-name: g, kueue.x-k8s.io/podset-required-topology: rack}"},
       {"KAI",
        {custom_object(Kind::kai_topology, "t", "levels: [{nodeLabel: rack, alias: shelf}]", ""),
         custom_object(Kind::kai_group, "g",
                       "minMember: 3, topologyConstraint: {topology: t, requiredTopologyLevel: shelf}", "")},
        "annotations: {pod-group-name: g}"},
       {"Koordinator",
        {custom_object(Kind::cluster_topology, "default",
                       "networkTopologySpec: [{topologyLayer: R, labelKey: [x, rack]}]", ""),
         group("g", "minMember: 3", marked(koordinator))}},
       {"Kubernetes",
        {custom_object(Kind::native_group, "g",
                       "schedulingPolicy: {gang: {minCount: 3}}, schedulingConstraints: {topology: [{key: rack}]}",
                       "")},
        "",
        "schedulingGroup: {podGroupName: g}"},
       {"Gödel",
        {custom_object(Kind::godel_group, "g",
                       "minMember: 3, affinity: {podGroupAffinity: {required: [{topologyKey: rack}]}}", "")},
        "annotations: {godel.bytedance.com/pod-group-name: g}"}},
      [](Row row) {
        for (int i = 0; i < 3; ++i)
          row.objects.push_back(pod(cat("g-", i)).cpu(4).metadata(row.metadata).spec(row.spec));
        World world{racks({{"a1", 2}, {"a2", 2}}) + row.objects};
        world.start();
        CHECK(nodes_of_gang(world, "g") == "- - -");
        CHECK_THAT(world.message_of("g-0"), Contains("has room for 3 members: ") && Contains("a1 has the most, 2"));
        CHECK(world.reason_of("g-0") == "Unschedulable");
        for (const auto& each : racks({{"a2", 4}, {"b1", 3}})) world.put(each);
        CHECK(nodes_of_gang(world, "g") == "b1-0 b1-1 b1-2");
      });
}

TEST_CASE("a level that nothing defines keeps its gang waiting, unless it is only preferred", "[actors]") {
  World world{racks({{"a1", 2}}) + whole_node_members("hard", 1) + whole_node_members("soft", 1) +
              Objects{group_within("row", "hard", 1),
                      group("soft", "minMember: 1, networkTopology: {mode: soft, highestTierName: row}")}};
  world.start();
  CHECK(nodes_of_gang(world, "soft") == "a1-0");
  CHECK(world.message_of("hard-0") == "topology level row not found");
  world.put(node("a1-1").labels("row: r"));
  CHECK(nodes_of_gang(world, "hard") == "a1-1");
}

TEST_CASE("ranks lie in runs, and the last slice may be short", "[actors]") {
  const auto* slices =
      "annotations: {kueue.x-k8s.io/podset-slice-required-topology: rack, kueue.x-k8s.io/podset-slice-size: '2'}";
  World world{racks({{"a1", 3}, {"a2", 2}}) + whole_node_members("g", 5, slices) + Objects{group("g", "minMember: 5")}};
  world.start();
  CHECK(nodes_of_gang(world, "g") == "a2-0 a2-1 a1-0 a1-1 a1-2");
}

TEST_CASE("parts that differ in size, or have several roles, each get a rack", "[actors]") {
  const auto [parts, roles, nodes] = GENERATE(table<std::string, std::string, std::string>(
      {{"aabbb", "wwwww", "a1-0 a1-1 a2-0 a2-1 a2-2"}, {"aabb", "lwlw", "a1-0 a1-1 a2-0 a2-1"}}));
  Objects objects{group("g", cat("minMember: ", parts.size(), ", subGroupPolicy: [{name: s, subGroupSize: 2, ",
                                 "matchLabelKeys: [s], networkTopology: {highestTierName: rack}}]"))};
  for (int i = 0; i < std::ssize(parts); ++i)
    objects.push_back(
        member("g", i).cpu(4).labels(cat("s: ", parts.substr(i, 1), ", volcano.sh/task-spec: ", roles.substr(i, 1))));
  World world{racks({{"a1", 2}, {"a2", 3}}) + objects};
  world.start();
  CHECK(nodes_of_gang(world, "g") == nodes);
}

TEST_CASE("a launcher goes with its workers, and members that repel each other get a node each", "[actors]") {
  Objects objects{group_within("rack", "g", 4), member("g", 0).cpu(1)};
  for (int i = 1; i < 4; ++i)
    objects.push_back(
        member("g", i).cpu(2).labels("app: w").must("podAntiAffinity", over("w", "kubernetes.io/hostname")));
  World world{racks({{"a1", 2}, {"a2", 3}, {"b1", 4}}) + objects};
  world.start();
  CHECK(nodes_of_gang(world, "g") == "a2-0 a2-0 a2-1 a2-2");
}

TEST_CASE("the first step plans for all waiting members that the queue allows", "[actors]") {
  const int cores = GENERATE(8, 16);
  World world{racks({{"a1", 2}, {"a2", 4}}) + whole_node_members("g", 4) +
              Objects{queue("q", cat("capability: {cpu: ", cores, "}")), group_within("rack", "g", 1, "queue: q")}};
  world.start();
  CHECK(nodes_of_gang(world, "g") == (cores == 8 ? "a1-0 a1-1 - -" : "a2-0 a2-1 a2-2 a2-3"));
}

TEST_CASE("a replacement stays with the survivors, and evicts only there", "[actors]") {
  World world{racks({{"a1", 2}, {"a2", 3}}) + Objects{priority_class("high", 9),
                                                      group_within("rack", "g", 2, "priorityClassName: high"),
                                                      member("g", 0).cpu(4).on("a1-0"), member("g", 1).cpu(4),
                                                      pod("other").cpu(4).priority(9).on("a1-1")}};
  world.start();
  CHECK(nodes_of_gang(world, "g") == "a1-0 -");
  CHECK(world.message_of("g-1") == "a1 has room for 0 of 1 members");
  world.remove(pod("other").priority(9).on("a1-1"));
  world.put(pod("low").cpu(4).on("a1-1"));
  CHECK(nodes_of_gang(world, "g") == "a1-0 a1-1");
  CHECK_FALSE(world.has_pod("low"));
}

TEST_CASE("a change of network that splits a gang evicts nothing, and newcomers join the most", "[actors]") {
  Objects objects{group_within("rack", "g", 3)};
  for (int i = 0; i < 3; ++i) objects.push_back(member("g", i).cpu(4).on(cat("a1-", i)));
  World world{racks({{"a1", 3}, {"a2", 1}}) + objects};
  world.start();
  world.run_for(1min);
  CHECK(world.notes("TopologyViolated").empty());
  world.put(node("a1-0").labels("rack: a2"));
  world.put(member("g", 3).cpu(4));
  CHECK(nodes_of_gang(world, "g") == "a1-0 a1-1 a1-2 -");
  CHECK(world.notes("TopologyViolated").size() == 1);
  world.put(node("new").labels("rack: a1"));
  CHECK(nodes_of_gang(world, "g") == "a1-0 a1-1 a1-2 new");
}

TEST_CASE("eviction takes the lowest priority, then the fewest pods, counting whole gangs", "[actors]") {
  struct Row {
    std::string rule;
    Objects running;
    std::string nodes;
  };
  const auto on = [](const std::string& node, int count, int priority = 0) {
    Objects pods;
    for (int i = 0; i < count; ++i)
      pods.push_back(pod(cat("on-", node, "-", i)).cpu(4 / count).priority(priority).on(node));
    return pods;
  };
  const auto gang_on = [](const std::string& name, const std::vector<std::string>& nodes) {
    Objects objects{group(name, cat("minMember: ", nodes.size()))};
    for (const auto& node : nodes) objects.push_back(member(name, static_cast<int>(objects.size())).cpu(4).on(node));
    return objects;
  };
  const auto stays = on("b1-0", 1, 9);
  for_rows<Row>(
      {{"fewer pods", on("a1-0", 2) + on("a1-1", 2) + on("a2-0", 1) + on("a2-1", 2) + stays, "a2-0 a2-1"},
       {"lower priority", on("a1-0", 4) + on("a1-1", 4) + on("a2-0", 1, 5) + stays, "a1-0 a1-1"},
       {"a gang counts whole", gang_on("w", {"a1-0", "b1-0", "b1-1"}) + on("a2-0", 1) + on("a2-1", 1), "a2-0 a2-1"},
       {"a gang counts once", on("a1-0", 1) + on("a1-1", 2) + gang_on("w", {"a2-0", "a2-1"}) + stays, "a2-0 a2-1"}},
      [](const Row& row) {
        World world{racks({{"a1", 2}, {"a2", 2}, {"b1", 2}}) + row.running + whole_node_members("g", 2) +
                    Objects{priority_class("high", 9), group_within("rack", "g", 2, "priorityClassName: high")}};
        world.start();
        CHECK(nodes_of_gang(world, "g") == row.nodes);
      });
}

TEST_CASE("closeness that is not required evicts nothing, and neither does a gang that no domain holds", "[actors]") {
  const bool is_hard = GENERATE(false, true);
  const auto spec = cat("minMember: 3, priorityClassName: high, networkTopology: {highestTierName: rack, mode: ",
                        is_hard ? "hard" : "soft", "}");
  World world{racks({{"a1", 2}, {"a2", 2}}) + whole_node_members("g", 3) +
              Objects{priority_class("high", 9), group("g", spec), pod("low").cpu(4).on("a1-0")}};
  world.start();
  CHECK(nodes_of_gang(world, "g") == (is_hard ? "- - -" : "a2-0 a2-1 a1-1"));
  CHECK(world.has_pod("low"));
}

TEST_CASE("the reservation holds the rack that frees first, and does not wander without times", "[actors]") {
  const bool has_limits = GENERATE(false, true);
  const auto running = [&](const std::string& name, const std::string& node, int cores, int hours) {
    auto made = lone_pod(name, "default").cpu(cores).on(node).status("startTime: '2025-01-01T00:00:00Z'");
    return has_limits ? made.spec(cat("activeDeadlineSeconds: ", hours * 3600)) : made;
  };
  World world{racks({{"a1", 2}, {"a2", 2}}) + whole_node_members("g", 2) +
              Objects{queue("default"), group_within("rack", "g", 2, "", marked("sla-waiting-time: 1s")),
                      running("p", "a1-0", 4, 9), running("q", "a1-1", 4, 9), running("r", "a2-0", 2, 1),
                      running("s", "a2-0", 2, 1), running("t", "a2-1", 4, 1)}};
  const auto reserved_rack = [&] {
    world.run_for(1min);
    std::string rack;
    world.inspect([&](Ledger& ledger, const Profiles&) { rack = ledger.reserved().nodes.at(0).node.substr(0, 2); });
    return rack;
  };
  world.start();
  CHECK(reserved_rack() == (has_limits ? "a2" : "a1"));
  world.put(lone_pod("later", "default", 1min).cpu(8));
  world.remove(running("r", "a2-0", 2, 1));
  world.remove(running("s", "a2-0", 2, 1));
  world.remove(running("p", "a1-0", 4, 9));
  world.put(lone_pod("small", "default", 1min).cpu(4));
  CHECK(reserved_rack() == (has_limits ? "a2" : "a1"));
  CHECK(world.node_of("small") == (has_limits ? "a1-0" : "a2-0"));
  CHECK(nodes_of_gang(world, "g") == "- -");
}

TEST_CASE("a bad HyperNode gets a Warning, and harms only itself", "[actors]") {
  World world{racks({{"a1", 2}}) + whole_node_members("g", 2) +
              Objects{hyper_rack("a1"),
                      hyper_node("garbled", 1, "{type: Node, selector: {regexMatch: {pattern: '('}}}"),
                      hyper_node("loop", 2, "{type: HyperNode, selector: {exactMatch: {name: loop}}}"),
                      hyper_node("second", 1, "{type: Node, selector: {exactMatch: {name: a1-0}}}"),
                      group("g", "minMember: 2, networkTopology: {highestTierAllowed: 1}")}};
  world.start();
  CHECK(nodes_of_gang(world, "g") == "a1-0 a1-1");
  CHECK_THAT(join(world.notes("InvalidTopology"), "\n"),
             Contains("its pattern is bad") && Contains("its tier is not lower") && Contains("HyperNode a1 has it"));
}

TEST_CASE("explain names the best domains, the pods to move and the level that would fit", "[actors]") {
  World world{racks({{"a1", 3}, {"a2", 2}}) + whole_node_members("g", 3) +
              Objects{blocks_and_racks(), group_within("rack", "g", 3), pod("other").cpu(1).priority(9).on("a1-0")}};
  world.start();
  world.run_for(1s);
  WaitReport report;
  world.inspect([&](Ledger& ledger, const Profiles& profiles) {
    report = wait_report_of(ledger, profiles, "g-0", world_origin());
  });
  CHECK(report.blocker == WaitCause::topology);
  CHECK(report.domains == decltype(report.domains){{"a/a1", 2}, {"a/a2", 2}});
  CHECK(report.is_verified);
  REQUIRE(report.remedies.size() == 2);
  CHECK(report.remedies[0].text == "move the pod default/other off a1-0");
  CHECK(report.remedies[1].patch == R"({"spec":{"networkTopology":{"highestTierName":"block"}}})");
}

TEST_CASE("DomainPacking sends a pod that asks for nothing to the fullest rack", "[actors]") {
  const bool is_on = GENERATE(false, true);
  World world{racks({{"a1", 2}, {"b1", 2}}) +
              Objects{blocks_and_racks(), pod("old").cpu(4).on("b1-0"), pod("new").cpu(1)}};
  world.start({profile_with(is_on ? "plugins: {score: {enabled: [{name: DomainPacking}]}}" : "")});
  world.run_for(1s);
  CHECK(world.node_of("new") == (is_on ? "b1-1" : "a1-0"));
}

}  // namespace

}  // namespace troupe::test

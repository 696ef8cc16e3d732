#include "tests/support/quotas.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

std::int64_t published(World& world, const std::string& key, Figure figure) {
  return world.stored<Quota>(Kind::quota, key).published.at(static_cast<std::size_t>(figure)).value().get("cpu");
}

TEST_CASE("a pod that its quota refuses says why, and runs once the figure has moved", "[actors]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
    ObjectChange resolvable;
    std::string args;
  };
  const auto probe = quota_pod("p", "a", 3).metadata(born());
  const auto wide = quota("a", "", "cpu: 9");
  const auto neighbour = quota_pod("old", "b", 3).on("n1");
  for_rows<Row>(
      {{"Insufficient quotas, quotaName: a, runtime: cpu:2, used: <empty>, pod's request: cpu:3, exceedDimensions: "
        "[cpu]",
        {quota("a", "", "cpu: 2"), probe},
        {wide}},
       {"runtime: cpu:2,", {wide, quota("b", "cpu: 8", "cpu: 8"), wish("b", 8), probe}, {wish("b", 8), true}},
       {"runtime: cpu:2,", {wide, quota("b", "cpu: 8", "cpu: 8"), wish("b", 8), probe}, {node("n2")}},
       {"non-preemptible quotas, quotaName: a, min: cpu:2,", {quota("a", "cpu: 2", "cpu: 9"), pinned(probe)}, {probe}},
       {"quotaNameTopo: [org a]",
        {quota("org", "cpu: 4", "cpu: 4"), quota("a", "cpu: 4", "cpu: 4", "labels: {Q/parent: org}"),
         quota("b", "", "cpu: 4", "labels: {Q/parent: org}"), neighbour, probe},
        {neighbour, true},
        "enableCheckParentQuota: true"},
       {"ElasticQuota a is not attached to the root",
        {quota("a", "", "cpu: 9", "labels: {Q/parent: org}"), probe},
        {quota("org", "", "cpu: 9")}},
       {"quotaName: koordinator-default-quota", {quota("b", "", ""), probe}, {wide}, "defaultQuotaGroupMax: {cpu: 1}"}},
      [](Row row) {
        row.objects.push_back(node("n1").cpu(10));
        World world{row.objects};
        world.start({quota_config(row.args)});
        world.run_for(1min);
        CHECK_THAT(world.message_of("p"), Contains(row.rule));
        row.resolvable.removed ? world.remove(row.resolvable.object) : world.put(row.resolvable.object);
        world.run_for();
        CHECK_FALSE(world.node_of("p").empty());
      });
}

TEST_CASE("a gang is admitted whole, and obeys both its Queue and its quota", "[actors]") {
  World world{
      {node("n1"), queue("q", "capability: {cpu: 2}"), quota("a", "", "cpu: 2"), group("g", "minMember: 3, queue: q")}};
  for (int i = 0; i < 3; ++i) world.put(in_quota(member("g", i).cpu(1), "a"));
  world.start();
  const std::array raises{queue("q", "capability: {cpu: 3}"), quota("a", "", "cpu: 3")};
  const std::size_t first = GENERATE(0, 1);
  world.run_for(1s);
  world.put(raises.at(first));
  world.run_for(1s);
  CHECK(world.running().empty());
  world.put(raises.at(1 - first));
  world.run_for(1s);
  CHECK(world.running() == "g-0 g-1 g-2");
}

TEST_CASE("preemption within a quota takes the least that helps, and holds what it frees", "[actors]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
    std::string running;
  };
  const auto low = quota_pod("low", "a", 2).on("n1").priority(1);
  const auto mid = quota_pod("mid", "a", 2).on("n1").priority(2);
  const auto high = quota_pod("high", "a", 2).priority(9);
  const auto in_gang = [](int index) { return in_quota(member("g", index), "a").cpu(2); };
  for_rows<Row>(
      {{"the lowest", {low, mid, high, quota_pod("sneak", "a", 1)}, "high mid"},
       {"no pod that is not preemptible", {pinned(low), mid, high}, "high low"},
       {"nothing in vain", {pinned(low), mid, quota_pod("high", "a", 3).priority(9)}, "low mid"},
       {"nothing of another quota", {pinned(low), pinned(mid), pod("other").cpu(2).on("n1"), high}, "low mid other"},
       {"a gang whole", {group("g", "minMember: 2"), in_gang(0).on("n1"), in_gang(1).on("n2"), high}, "high"},
       {"for a gang",
        {low, mid, group("g", "minMember: 2"), in_gang(0).priority(9), in_gang(1).priority(9)},
        "g-0 g-1"}},
      [](Row row) {
        row.objects.insert(row.objects.end(), {node("n1").cpu(9), node("n2").cpu(9), quota("a", "cpu: 4", "cpu: 4")});
        World world{row.objects};
        world.start();
        world.run_for(1h);
        CHECK(world.running() == row.running);
      });
}

TEST_CASE("a nomination that has come to nothing stops counting against the quota", "[actors]") {
  const auto home = node("n1").cpu(9);
  const auto low = quota_pod("low", "a", 2).on("n1").spec("terminationGracePeriodSeconds: 600");
  World world{{home, low, quota("a", "", "cpu: 2"), quota_pod("high", "a", 2).priority(9)}};
  world.start();
  world.run_for(1s);
  REQUIRE(world.pod_named("low").terminating);
  world.put(quota("a", "", "cpu: 1"));
  world.put(node("n2"));
  world.put(quota_pod("small", "a", 1));
  world.remove(home);
  world.run_for(1min);
  REQUIRE(world.running().empty());
  world.remove(low);
  world.run_for(1min);
  CHECK(world.running() == "small");
}

TEST_CASE("a pod of the default quota is reclaimed for room, and never to raise a runtime", "[actors]") {
  // The default quota leaves one core, on a node that `new` cannot use. A rival's wish halves its runtime.
  const bool has_rival = GENERATE(false, true);
  World world{{node("n1").cpu(3), node("n2").cpu(1).taints("{key: a, effect: NoSchedule}"), queue("a"),
               queue("b", "weight: 9"), quota("own", "", "cpu: 9"), quota("rival", "", "cpu: 9"),
               group("old", "minMember: 1, queue: a"), group("new", "minMember: 1, queue: b"),
               group("far", "minMember: 1, queue: b"), in_quota(member("new", 0).cpu(1), "own"),
               in_quota(member("far", 0).cpu(2), has_rival ? "rival" : "none").spec("nodeSelector: {pool: none}")}};
  for (int i = 0; i < 3; ++i) world.put(member("old", i).cpu(1).on("n1"));
  world.start();
  world.run_for(1min);
  CHECK(world.running() == (has_rival ? "old-0 old-1 old-2" : "new-0 old-0 old-1"));
}

TEST_CASE("what was borrowed is revoked after the delay, and no gang is left below its minimum", "[actors]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
    std::string running;
  };
  const auto borrower = [](const std::string& name, int cores, int priority) {
    return quota_pod(name, "a", cores).on("n1").priority(priority).labels("app: x");
  };
  const auto in_gang = [](int index) { return in_quota(member("g", index), "a").cpu(2).on("n1").labels("app: x"); };
  const auto budget = [](int allowed) {
    return object(Kind::disruption_budget, "b",
                  cat("spec: {selector: {matchLabels: {app: x}}}, status: {disruptionsAllowed: ", allowed, "}"));
  };
  for_rows<Row>({{"a small pod that still fits is put back",
                  {borrower("small", 1, 1), borrower("medium", 4, 2), borrower("top", 3, 3)},
                  "claim small top"},
                 {"spare members", {group("g", "minMember: 2"), in_gang(0), in_gang(1), in_gang(2)}, "claim g-0 g-1"},
                 {"a whole gang on one eviction",
                  {group("g", "minMember: 3"), in_gang(0), in_gang(1), in_gang(2), budget(1)},
                  "claim"},
                 {"a refusal leaves it whole",
                  {group("g", "minMember: 3"), in_gang(0), in_gang(1), in_gang(2), budget(0)},
                  "g-0 g-1 g-2"},
                 {"nothing that is not preemptible", {pinned(borrower("big", 6, 1))}, "big"}},
                [](Row row) {
                  row.objects.insert(row.objects.end(), {node("n1").cpu(10), quota("a", "cpu: 5", "cpu: 10"),
                                                         quota("b", "cpu: 5", "cpu: 10")});
                  World world{row.objects};
                  world.start({quota_config("monitorAllQuotas: true")});
                  world.run_for(1h);
                  world.put(quota_pod("claim", "b", 5));
                  world.run_for(119s);
                  CHECK(world.cluster.evictions().empty());
                  world.run_for(1min);
                  CHECK(world.running() == row.running);
                });
}

TEST_CASE("a pod that outstays its grace period can stop counting", "[actors]") {
  World world{{node("n1").cpu(9), quota("a", "", "cpu: 2"), quota_pod("new", "a", 2),
               quota_pod("old", "a", 2)
                   .on("n1")
                   .metadata("deletionTimestamp: '2025-01-01T00:00:30Z', deletionGracePeriodSeconds: 30")}};
  world.start({quota_config("featureGates: {ElasticQuotaIgnoreTerminatingPod: true}")});
  world.run_for(59s);
  CHECK(world.running().empty());
  world.run_for(2s);
  CHECK(world.running() == "new");
}

TEST_CASE("figures are published within a second, through the decorators, and never at rest", "[actors]") {
  World world{{node("n1"), quota("a", "cpu: 1", "cpu: 3", "annotations: {Q/runtime: garbage}"),
               object(Kind::name_space, "koordinator-system", "")}};
  const std::string series =
      R"(scheduler_elastic_quota_status{field="used",is_parent="false",name="a",parent="koordinator-root-quota",resource="cpu",tree=""})";
  const std::int64_t factor = GENERATE(1, 2);
  world.start({.quota_decorators = {
                   [factor](const Quota&, Amounts& list) { list["cpu"] = saturated(Int128{factor} * list["cpu"]); }}});
  world.run_for(2s);
  world.put(quota_pod("p", "a", 2));
  world.run_for(1s);
  CHECK(published(world, "default/a", Figure::runtime) == 2000 * factor);
  CHECK(published(world, "koordinator-system/koordinator-root-quota", Figure::used) == 2000 * factor);
  CHECK(world.metric(series) == 2000 * factor);

  const auto writes = world.cluster.writes();
  world.crash("quota-controller");
  world.run_for(24h);
  CHECK(world.cluster.writes() == writes);
  world.remove(quota("a", "", ""));
  world.run_for(1s);
  CHECK(world.metric(series) == -1);
}

TEST_CASE("a throttled patch is tried four times and again on the next pass, and holds up no other", "[actors]") {
  World world{{node("n1"), quota("a", "", "cpu: 3"), quota("b", "", "cpu: 3"), wish("a", 1), wish("b", 1)}};
  int tries = 0;
  world.cluster.call_guard = [&](const ObjectCall& call) -> std::optional<ObjectReply> {
    if (key_of(call.object) != "default/a" || ++tries > 4) return std::nullopt;
    return ObjectReply{.outcome = ObjectReply::Outcome::failed, .throttled = true};
  };
  world.start();
  world.run_for(309ms);
  CHECK(tries == 3);
  world.run_for(900ms);
  CHECK(tries == 4);
  CHECK(published(world, "default/b", Figure::request) == 1000);
  world.run_for(1s);
  CHECK(published(world, "default/a", Figure::request) == 1000);
}

TEST_CASE("each fault gets one Warning, and a losing duplicate is not written to", "[actors]") {
  World world{{node("n1"), quota("a", "cpu: 5", "cpu: 3", "labels: {Q/is-parent: 'true'}"),
               quota("a", "", "cpu: 1", "namespace: later, uid: twin"), quota_pod("p", "a", 2)}};
  world.start();
  for (int i = 0; i < 3; ++i) {
    world.put(pod(cat("churn-", i)).cpu(0).on("n1"));
    world.run_for(1min);
  }
  CHECK(world.notes("InvalidQuota").size() == 3);
  CHECK(published(world, "default/a", Figure::used) == 2000);
  CHECK(published(world, "later/a", Figure::used) == 0);
}

TEST_CASE("a profile keeps a tree's root quota, and its pods on its nodes", "[actors]") {
  World world{
      {node("big").cpu(64), node("g1").cpu(10).labels("pool: gpu"),
       quota("train", "", "cpu: 50", "labels: {Q/parent: gpu-root}"), quota_pod("p", "train", 1),
       custom_object(Kind::quota_profile, "gpu",
                     "quotaName: gpu-root, resourceRatio: '0.9', nodeSelector: {matchLabels: {pool: gpu}}", "")}};
  const auto root = [&] { return world.stored<Quota>(Kind::quota, "default/gpu-root").spec; };
  world.start();
  world.run_for(5s);
  CHECK(world.node_of("p") == "g1");
  CHECK(root().labels.get(quota_key::tree) == "1418059971228455795");
  CHECK(root().min.get("cpu") == 9000);

  world.put(node("g2").cpu(10).labels("pool: gpu").status("conditions: [{type: Ready, status: 'False'}]"));
  world.run_for(5s);
  CHECK(root().total.get("cpu") == 18000);
  CHECK(root().unschedulable.get("cpu") == 9000);

  world.cluster.call_guard = [](const ObjectCall&) {
    return ObjectReply{.outcome = ObjectReply::Outcome::failed, .error = "denied"};
  };
  world.remove(node("g2"));
  world.run_for(1s);
  CHECK(world.notes("UpdateQuotaFailed").at(0) == "cannot update the quota gpu-root: denied");
}

TEST_CASE("children together stay within their parent's max", "[actors]") {
  World world{{node("n1").cpu(16), quota("org", "cpu: 4", "cpu: 4", "labels: {Q/is-parent: 'true'}"),
               quota("a", "cpu: 2", "cpu: 4", "labels: {Q/parent: org}"),
               quota("b", "cpu: 2", "cpu: 4", "labels: {Q/parent: org}"), quota_pod("borrower", "a", 4).on("n1"),
               quota_pod("late", "b", 2)}};
  world.start();
  world.run_for(1s);
  CHECK(world.running() == "borrower");
  CHECK_THAT(world.message_of("late"), Contains("org"));
}

}  // namespace

}  // namespace troupe::test

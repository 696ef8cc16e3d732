#include "adapters/codec/wait_report_codec.hpp"
#include "tests/support/quotas.hpp"
#include "tests/support/storage.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

/// An object as JSON, so that a suggested patch can be applied to it.
struct Source {
  Source(const PodBuilder& builder) : kind{Kind::pod}, json(builder.json()) {}
  Source(const NodeBuilder& builder) : kind{Kind::node}, json(builder.json()) {}
  Source(Kind of, const std::string& name, std::string_view yaml)
      : kind{of},
        json(custom_json(of, name, "",
                         absl::StrReplaceAll(std::string{yaml}, {{"Q/", std::string{quota_key::prefix}}}))) {}

  Kind kind;
  nlohmann::json json;
};

/// Carries out one change as the explain route gives it.
void carry_out(const nlohmann::json& change, std::vector<Source>& sources, World& world) {
  const auto kinds = kind_infos;
  const auto kind = std::ranges::find_if(kinds, [&](const KindInfo& info) {
                      return change["kind"] == info.name && change["apiVersion"] == info.api_version;
                    })->kind;
  const std::string name = change["name"];
  if (change["verb"] == "create") sources.emplace_back(kind, name, "");
  auto& source = *std::ranges::find_if(
      sources, [&](const Source& each) { return each.kind == kind && each.json["metadata"]["name"] == name; });
  if (change.contains("patch")) source.json.merge_patch(change["patch"]);
  change["verb"] == "delete" ? world.remove(decoded(kind, source.json)) : world.put(decoded(kind, source.json));
  for (int i = 0; i < change.value("count", 0); ++i) {
    auto copy = source.json;
    copy["metadata"]["name"] = copy["metadata"]["labels"]["kubernetes.io/hostname"] = cat("added-", i);
    world.put(decoded(kind, copy));
  }
}

struct Blocked {
  /// The changes, with semicolons between.
  std::string rule;
  WaitCause blocker;
  /// The pod g-0 is asked about, and there is a node n1 unless they say otherwise.
  std::vector<Source> sources;
};

void check_remedy(Blocked row) {
  row.sources.insert(row.sources.begin(), node("n1"));
  World world;
  for (const auto& source : row.sources) world.put(decoded(source.kind, source.json));
  world.start();
  world.run_for(1s);
  REQUIRE(world.node_of("g-0").empty());

  std::vector<WaitReport> accounts;
  for (int asked = 0; asked < 2; ++asked)
    world.inspect([&](Ledger& ledger, const Profiles& profiles) {
      accounts.push_back(wait_report_of(ledger, profiles, "g-0", world_origin()));
    });
  const auto reply = nlohmann::json::parse(encode_wait_report(accounts.front()).dump());
  INFO(reply);
  CHECK(encode_wait_report(accounts.front()) == encode_wait_report(accounts.back()));
  CHECK(accounts.front().blocker == row.blocker);
  std::vector<std::string> texts;
  for (const auto& change : reply["changes"]) texts.push_back(change["text"]);
  CHECK(join(texts, "; ") == row.rule);
  REQUIRE(accounts.front().is_verified);

  for (const auto& change : reply["changes"]) carry_out(change, row.sources, world);
  world.run_for(15s);
  CHECK_FALSE(world.node_of("g-0").empty());
}

PodBuilder asker() { return pod("g-0").metadata(born()); }
Source gang_of(std::string_view spec) { return {Kind::pod_group, "g", cat("spec: {", spec, "}")}; }

TEST_CASE("the change that is suggested for a gate, a gang or a queue lets the pod run", "[actors]") {
  const auto first = member("g", 0).cpu(2);
  const auto second = member("g", 1).cpu(2);
  const auto in_q = gang_of("minMember: 2, queue: q");
  for_rows<Blocked>(
      {{"remove the scheduling gates of pod default/g-0",
        WaitCause::gate,
        {asker().spec("schedulingGates: [{name: a}]")}},
       {"remove the scheduling gates of pod default/g-1",
        WaitCause::gate,
        {gang_of("minMember: 2"), first, member("g", 1).spec("schedulingGates: [{name: a}]")}},
       {"create the PodGroup default/g", WaitCause::group, {first}},
       {"create 1 more pod in g, or lower its minMember to 2",
        WaitCause::members,
        {gang_of("minMember: 3"), first, second}},
       {"create 1 more pod in g, or lower its minTaskMember of ps to 0",
        WaitCause::members,
        {gang_of("minMember: 2, minTaskMember: {ps: 1}"), first, second}},
       {"create the Queue q", WaitCause::queue, {in_q, first, second}},
       {"open queue q: troupe queue open q",
        WaitCause::queue,
        {{Kind::queue, "q", "status: {state: Closed}"}, in_q, first, second}},
       {"put it in a queue that has no children, such as leaf",
        WaitCause::queue,
        {{Kind::queue, "q", ""}, {Kind::queue, "leaf", "spec: {parent: q}"}, in_q, first, second}},
       {"raise the capability of queue org by 1 cpu",
        WaitCause::queue,
        {{Kind::queue, "org", "spec: {capability: {cpu: 3}}"},
         {Kind::queue, "q", "spec: {parent: org}"},
         in_q,
         first,
         second}},
       {"raise the capability of queue q by 2 cpu",
        WaitCause::queue,
        {{Kind::queue, "q", "spec: {capability: {cpu: 1}}"}, gang_of("queue: q, minResources: {cpu: 3}"), first}},
       {"lower the guarantee of queue idle by 1 cpu",
        WaitCause::queue,
        {{Kind::queue, "idle", "spec: {guarantee: {resource: {cpu: 3}}}"}, gang_of(""), first}},
       {"let default/big wait longer: set its volcano.sh/sla-waiting-time to 70m",
        WaitCause::reservation,
        {{Kind::queue, "q", ""},
         lone_pod("running", "q").cpu(2).on("n1"),
         lone_pod("big", "q", -1h).cpu(4),
         lone_pod("g-0", "q").cpu(1)}}},
      check_remedy);
}

TEST_CASE("the change that is suggested for a quota lets the pod run", "[actors]") {
  const auto probe = in_quota(asker().cpu(3), "a");
  for_rows<Blocked>(
      {{"raise the max of quota a by 2 cpu", WaitCause::quota, {{Kind::quota, "a", "spec: {max: {cpu: 1}}"}, probe}},
       {"raise the max of quota org by 1 cpu",
        WaitCause::quota,
        {{Kind::quota, "org", "spec: {max: {cpu: 2}}"},
         {Kind::quota, "a", "metadata: {labels: {Q/parent: org}}, spec: {max: {cpu: 9}}"},
         probe}},
       {"raise the min of quota a by 2 cpu",
        WaitCause::quota,
        {{Kind::quota, "a", "spec: {min: {cpu: 1}, max: {cpu: 9}}"},
         {Kind::quota, "b", "spec: {min: {cpu: 1}, max: {cpu: 9}}"},
         wish("b", 9),
         probe}},
       {"raise the min of quota a by 1 cpu",
        WaitCause::quota,
        {{Kind::quota, "a", "spec: {min: {cpu: 2}, max: {cpu: 9}}"}, pinned(probe)}},
       {"create the quota gone, or hang a under the root",
        WaitCause::quota,
        {{Kind::quota, "a", "metadata: {labels: {Q/parent: gone}}, spec: {max: {cpu: 9}}"}, probe}},
       {"raise the max of quota a by 3 cpu",
        WaitCause::quota,
        {{Kind::quota, "a", "spec: {max: {cpu: 1}}"},
         gang_of("minMember: 2"),
         in_quota(member("g", 0).cpu(2), "a"),
         in_quota(member("g", 1).cpu(2), "a")}}},
      check_remedy);
}

TEST_CASE("the change that is suggested for nodes lets the pod run", "[actors]") {
  const auto on_port = [](PodBuilder builder) {
    return builder.container("ports: [{containerPort: 80, hostPort: 80}]");
  };
  std::vector<Source> wide{gang_of("minMember: 12")};
  for (int i = 0; i < 12; ++i) wide.emplace_back(member("g", i).cpu(2));
  for_rows<Blocked>(
      {{"n2 is 500m cpu short: free or add that much there",
        WaitCause::nodes,
        {node("n2"), pod("a").cpu(3).on("n1"), pod("b").cpu(2).on("n2"), asker().requests("cpu: 2500m")}},
       {"uncordon n2", WaitCause::nodes, {node("n2").cpu(8).spec("unschedulable: true"), asker().cpu(8)}},
       {"tolerate the taint gpu, or remove it from n2",
        WaitCause::nodes,
        {node("n2").has("a.io/gpu: 1").taints("{key: gpu, effect: NoSchedule}"), asker().requests("a.io/gpu: 1")}},
       {"give a node the label disk=ssd, such as n1", WaitCause::nodes, {asker().spec("nodeSelector: {disk: ssd}")}},
       {"move the pod default/other off n1", WaitCause::nodes, {on_port(pod("other").on("n1")), on_port(asker())}},
       {"move the pod default/other off n1",
        WaitCause::nodes,
        {pod("other").labels("app: x").on("n1"), asker().must("podAntiAffinity", over("x", "kubernetes.io/hostname"))}},
       {"add 5 nodes like n1", WaitCause::nodes, wide},
       {"raise the capability of queue q by 3 cpu; n1 is 1 cpu short: free or add that much there",
        WaitCause::queue,
        {{Kind::queue, "q", "spec: {capability: {cpu: 2}}"}, lone_pod("g-0", "q").cpu(5)}}},
      check_remedy);
}

/// The text and the command of each change that is suggested for the pod g-0.
std::vector<std::string> advice_in(const std::vector<Object>& objects) {
  World world{objects};
  world.start();
  world.run_for(1s);
  std::vector<std::string> lines;
  world.inspect([&](Ledger& ledger, const Profiles& profiles) {
    const auto reply = encode_wait_report(wait_report_of(ledger, profiles, "g-0", world_origin()));
    for (const auto& change : reply["changes"])
      lines.push_back(cat(change.value("text", ""), " $ ", change.value("command", "")));
  });
  return lines;
}

TEST_CASE("cordoned nodes come before new ones, and a node that is down keeps its taints", "[actors]") {
  using Lines = std::vector<std::string>;
  const auto cordoned = [](const std::string& name, int cores) {
    return node(name)
        .cpu(cores)
        .spec("unschedulable: true")
        .taints("{key: node.kubernetes.io/unschedulable, effect: NoSchedule}");
  };
  std::vector<Object> cluster{node("n1"), cordoned("n2", 4), cordoned("n3", 8), cordoned("n4", 4),
                              object(Kind::pod_group, "g", "spec: {minMember: 4}")};
  for (int i = 0; i < 4; ++i) cluster.push_back(member("g", i).cpu(4));
  CHECK(advice_in(cluster) == Lines{"uncordon n3 $ kubectl uncordon n3", "uncordon n2 $ kubectl uncordon n2"});

  const auto down = node("n1")
                        .status("conditions: [{type: Ready, status: Unknown}]")
                        .taints("{key: node.kubernetes.io/unreachable, effect: NoSchedule}");
  CHECK(advice_in({down, asker()}) == Lines{"repair n1, which is not ready $ kubectl describe node n1"});
  CHECK(advice_in({down, cordoned("n2", 4), asker()}) == Lines{"uncordon n2 $ kubectl uncordon n2"});
}

TEST_CASE("there is advice for volumes and for spread", "[actors]") {
  using Lines = std::vector<std::string>;
  const auto with_data = asker().claims({"data"});
  CHECK(advice_in({node("n1"), with_data}) == Lines{"create the PersistentVolumeClaim default/data $ "});
  CHECK(advice_in({node("n1"), with_data, static_class(), claim("data", 5)}) ==
        Lines{"create a PersistentVolume of 5Gi in class late for claim default/data, or see why none is provisioned $ "
              "kubectl describe persistentvolumeclaim data -n default"});
  CHECK(advice_in({node("n1"), with_data, bound_claim("data"), volume("data", 1, "gone")}) ==
        Lines{"add or bring back a node with kubernetes.io/hostname=gone, since no other reaches the volume data $ "});

  const auto spreading = asker().labels("app: x").cpu(1).spec(
      cat("topologySpreadConstraints: [", over("x", "zone", "maxSkew: 1, whenUnsatisfiable: DoNotSchedule"), "]"));
  CHECK(advice_in({node("n1"), spreading}) ==
        Lines{"give the nodes the label zone, which it spreads over and n1 lacks $ "});
  CHECK(advice_in({node("n1").labels("zone: a"), node("n2").labels("zone: b").has("cpu: 500m"),
                   pod("first").labels("app: x").on("n1"), spreading}) ==
        Lines{"in its pod template, raise the maxSkew of the spread over zone, or make that ScheduleAnyway $ "});
}

TEST_CASE("a change's command keeps users' text as text", "[actors]") {
  const auto command_of = [](const Remedy& remedy) {
    return encode_wait_report({.remedies = {remedy}})["changes"][0].value("command", "");
  };
  CHECK(command_of({"", Remedy::Verb::patch, Kind::node, "", "n1", R"x({"a":"it's $(x)"})x"}) ==
        R"x(kubectl patch nodes n1 --type merge -p '{"a":"it'\''s $(x)"}')x");
  CHECK(command_of({"", Remedy::Verb::remove, Kind::pod, "team", "a"}) == "kubectl delete pods a -n team");
  CHECK(command_of({"", Remedy::Verb::create, Kind::queue, "", "q; x", R"({"spec":{"weight":1}})"}) ==
        R"(printf %s '{"apiVersion":"scheduling.volcano.sh/v1beta1","kind":"Queue","metadata":{"name":"q; x"},)"
        R"("spec":{"weight":1}}' | kubectl create -f -)");
  CHECK(command_of({"", Remedy::Verb::copy, Kind::node, "", "n1"}).empty());
}

TEST_CASE("an account gives the place in line, and says when only victims are awaited", "[actors]") {
  World world{{node("n1"), pod("old").cpu(4).on("n1"), pod("urgent").cpu(4).priority(9), pod("later").cpu(4),
               pod("other").spec("schedulerName: x")}};
  world.start();
  world.run_for(1s);
  std::map<std::string, WaitReport> accounts;
  world.inspect([&](Ledger& ledger, const Profiles& profiles) {
    for (const auto* uid : {"urgent", "later", "other"}) accounts[uid] = wait_report_of(ledger, profiles, uid, {});
  });
  CHECK(accounts["urgent"].summary == "it is nominated to n1, and waits for 1 evicted pod to go");
  CHECK(std::pair{accounts["later"].place, accounts["later"].waiting} == std::pair<std::size_t, std::size_t>{2, 2});
  CHECK(accounts["other"].blocker == WaitCause::scheduler);
}

}  // namespace

}  // namespace troupe::test

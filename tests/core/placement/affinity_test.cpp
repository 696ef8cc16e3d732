#include "tests/support/bench.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

Bench zones(const std::vector<Object>& more, std::string_view profile = "") {
  std::vector<Object> objects{node("a1").labels("zone: a"), node("a2").labels("zone: a"), node("b1").labels("zone: b"),
                              node("bare")};
  objects.insert(objects.end(), more.begin(), more.end());
  return Bench{objects, profile};
}

PodBuilder app(const std::string& name, std::string_view label) { return pod(name).labels(cat("app: ", label)); }

PodBuilder spreading(std::string_view more = "") {
  return app("p", "web")
      .spec(cat("topologySpreadConstraints: [",
                over("web", "zone", cat("maxSkew: 1, whenUnsatisfiable: DoNotSchedule, ", more)), "]"));
}

struct AffinityRow {
  std::string rule;
  std::vector<Object> objects;
  PodBuilder probe;
  std::string feasible;
};

void check_feasible(const AffinityRow& row) { CHECK(zones(row.objects).feasible(row.probe) == row.feasible); }

TEST_CASE("required pod affinity and anti-affinity", "[core]") {
  const auto db = app("db", "db").on("a1");
  const auto foreign = app("db", "db").on("a1").metadata("namespace: shop");
  const auto shop = object(Kind::name_space, "shop", "metadata: {labels: {team: red}}");
  for_rows<AffinityRow>(
      {{"affinity admits the domain", {db}, pod("p").must("podAffinity", over("db", "zone")), "a1 a2"},
       {"the first of a set needs only the key",
        {},
        app("p", "db").must("podAffinity", over("db", "zone")),
        "a1 a2 b1"},
       {"a stranger cannot be first", {}, pod("p").must("podAffinity", over("db", "zone")), ""},
       {"one pod must match all terms",
        {db, app("web", "web").on("a1")},
        pod("p").must("podAffinity", cat(over("db", "zone"), ", ", over("web", "zone"))),
        ""},
       {"anti-affinity bars the domain", {db}, pod("p").must("podAntiAffinity", over("db", "zone")), "b1 bare"},
       {"a terminating pod counts",
        {PodBuilder{db}.metadata("deletionTimestamp: 2025-01-01T00:00:00Z")},
        pod("p").must("podAntiAffinity", over("db", "zone")),
        "b1 bare"},
       {"a placed pod's terms count",
        {pod("loner").on("b1").must("podAntiAffinity", over("web", "zone"))},
        app("p", "web"),
        "a1 a2 bare"},
       {"terms look in their own namespace", {foreign}, pod("p").must("podAffinity", over("db", "zone")), ""},
       {"or in those listed",
        {foreign},
        pod("p").must("podAffinity", over("db", "zone", "namespaces: [shop]")),
        "a1 a2"},
       {"or in those selected",
        {foreign, shop},
        pod("p").must("podAffinity", over("db", "zone", "namespaceSelector: {matchLabels: {team: red}}")),
        "a1 a2"},
       {"no selector matches no pod", {db}, pod("p").must("podAntiAffinity", "{topologyKey: zone}"), "a1 a2 b1 bare"}},
      check_feasible);
}

TEST_CASE("hard spread constraints", "[core]") {
  const auto first = app("w1", "web").on("a1");
  const auto second = app("w2", "web").on("b1");
  for_rows<AffinityRow>(
      {{"a node needs the key", {}, spreading(), "a1 a2 b1"},
       {"the skew is kept", {first}, spreading(), "b1"},
       {"level domains take one more", {first, second}, spreading(), "a1 a2 b1"},
       {"too few domains make the least 0", {first, second}, spreading("minDomains: 3"), ""},
       {"a terminating pod does not count",
        {PodBuilder{first}.metadata("deletionTimestamp: 2025-01-01T00:00:00Z")},
        spreading(),
        "a1 a2 b1"},
       {"nodes that the pod may not use form no domain", {first}, spreading().spec("nodeSelector: {zone: a}"), "a1 a2"},
       {"unless that is ignored", {first}, spreading("nodeAffinityPolicy: Ignore").spec("nodeSelector: {zone: a}"), ""},
       {"matchLabelKeys narrows", {first}, spreading("matchLabelKeys: [rev]").labels("rev: two"), "a1 a2 b1"}},
      check_feasible);
}

TEST_CASE("default constraints take their selector from Services and controllers", "[core]") {
  const auto placed = app("old", "web").on("a1");
  const auto owned = app("p", "web").metadata("ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]");
  const auto replica_set = object(Kind::replica_set, "web", "spec: {selector: {matchLabels: {app: web}}}");
  const auto service = object(Kind::service, "web", "spec: {selector: {app: web}}");
  const std::vector<std::int64_t> shunning_a1{100, 200, 200, 200};
  CHECK(zones({placed}).scores(owned, PluginId::pod_topology_spread).empty());
  CHECK(zones({placed, replica_set}).scores(owned, PluginId::pod_topology_spread) == shunning_a1);
  CHECK(zones({placed, service}).scores(app("p", "web"), PluginId::pod_topology_spread) == shunning_a1);
  CHECK(zones({placed, service},
              "pluginConfig: [{name: PodTopologySpread, args: {defaultingType: List, defaultConstraints: [{maxSkew: 1, "
              "topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}}]")
            .feasible(app("p", "web")) == "b1");
}

TEST_CASE("a preferred term's namespaceSelector picks only the namespaces that it matches", "[core]") {
  const auto bench = zones({object(Kind::name_space, "shop", "metadata: {labels: {team: red}}"),
                            app("foreign", "db").on("a1").metadata("namespace: shop"), app("own", "db").on("b1")});
  const auto probe = pod("p").prefers(
      "podAffinity", 1,
      over("db", "zone", "namespaceSelector: {matchExpressions: [{key: team, operator: DoesNotExist}]}"));
  CHECK(bench.scores(probe, PluginId::inter_pod_affinity) == std::vector<std::int64_t>{0, 0, 200, 0});
}

TEST_CASE("a pod kept out by a placed pod's anti-affinity wakes when that pod goes", "[core]") {
  const auto loner = pod("loner").on("a1").must("podAntiAffinity", over("web", "zone"));
  auto bench = zones({loner, pod("bystander").on("a2")});
  const auto probe = app("p", "web").spec("nodeSelector: {kubernetes.io/hostname: a2}");
  CHECK_FALSE(bench.wakes(probe, [&] { return bench.remove(pod("bystander")); }));
  CHECK(bench.wakes(probe, [&] { return bench.remove(loner); }));
}

TEST_CASE("changes elsewhere wake pods that wait on affinity or spread", "[core]") {
  auto bench = zones({app("w1", "web").on("a1"), node("b1").labels("zone: b").cpu(0),
                      app("db", "db").on("a1").metadata("namespace: shop")});
  const auto skewed = spreading().cpu(1);
  SECTION("the least domain fills") {
    CHECK(bench.wakes(skewed, [&] { return bench.put(app("w2", "web").on("b1")); }));
  }
  SECTION("the least domain goes") {
    CHECK(bench.wakes(skewed, [&] { return bench.remove(node("b1")); }));
  }
  SECTION("a counted pod terminates") {
    CHECK(bench.wakes(skewed, [&] { return bench.apply(Evicting{"w1"}); }));
  }
  SECTION("a namespace is labelled") {
    CHECK(bench.wakes(pod("p").must("podAffinity", over("db", "zone", "namespaceSelector: {matchLabels: {team: red}}")),
                      [&] { return bench.put(object(Kind::name_space, "shop", "metadata: {labels: {team: red}}")); }));
  }
}

TEST_CASE("a namespaceSelector is not guessed at while namespaces are hidden", "[core]") {
  auto bench = zones({});
  bench.apply(ClusterAccess{bit_of(Kind::name_space), bit_of(Kind::name_space)});
  CHECK_THAT(
      bench.message(pod("p").must("podAntiAffinity", over("db", "zone", "namespaceSelector: {matchLabels: {a: b}}"))),
      Contains("may not list namespaces"));
  CHECK(bench.feasible(pod("p").must("podAntiAffinity", over("db", "zone"))) == "a1 a2 b1 bare");
}

}  // namespace

}  // namespace troupe::test

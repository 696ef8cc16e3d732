#include "tests/support/bench.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

using Totals = std::vector<std::int64_t>;

std::string node_terms(std::string_view terms) {
  return cat("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [", terms,
             "]}}}");
}

PodBuilder listener(const std::string& name, std::string_view port) {
  return pod(name).container(cat("ports: [{containerPort: 1, ", port, "}]"));
}

TEST_CASE("each node filter gives its reason", "[core]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
    PodBuilder probe;
    /// Empty if it fits.
    std::string reasons;
  };
  const auto cordoned = node("n1").spec("unschedulable: true");
  const auto tainted = node("n1").taints("{key: team, value: ml, effect: NoExecute}");
  const std::string ports = "1 node(s) didn't have free ports for the requested pod ports";
  const auto held = listener("old", "hostPort: 80, hostIP: 10.0.0.1").on("n1");
  for_rows<Row>({{"cordon", {cordoned}, pod("p"), "1 node(s) were unschedulable"},
                 {"tolerated cordon",
                  {cordoned},
                  pod("p").spec("tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]"),
                  ""},
                 {"taint",
                  {tainted},
                  pod("p").spec("tolerations: [{key: team, value: web}]"),
                  "1 node(s) had untolerated taint(s)"},
                 {"tolerated taint", {tainted}, pod("p").spec("tolerations: [{key: team, value: ml}]"), ""},
                 {"selector",
                  {node("n1")},
                  pod("p").spec("nodeSelector: {disk: ssd}"),
                  "1 node(s) didn't match Pod's node affinity/selector"},
                 {"terms are alternatives",
                  {node("n1")},
                  pod("p").spec(node_terms("{}, {matchExpressions: [{key: disk, operator: DoesNotExist}]}")),
                  ""},
                 {"a named node",
                  {node("n1")},
                  pod("p").spec(node_terms("{matchFields: [{key: metadata.name, operator: In, values: [n2]}]}")),
                  "1 node(s) didn't satisfy plugin(s) [NodeAffinity]"},
                 {"names in conflict",
                  {node("n1")},
                  pod("p").spec(node_terms("{matchFields: [{key: metadata.name, operator: In, values: [a]}, {key: "
                                           "metadata.name, operator: In, values: [b]}]}")),
                  "pod affinity terms conflict"},
                 {"every address clashes with one", {node("n1"), held}, listener("p", "hostPort: 80"), ports},
                 {"another address", {node("n1"), held}, listener("p", "hostPort: 80, hostIP: 10.0.0.2"), ""},
                 {"another protocol", {node("n1"), held}, listener("p", "hostPort: 80, protocol: UDP"), ""},
                 {"an exact fit", {node("n1"), pod("old").cpu(3).on("n1")}, pod("p").cpu(1), ""},
                 {"every shortage is given",
                  {node("n1").has("pods: 0")},
                  pod("p").requests("cpu: 5, a.io/gpu: 1"),
                  "1 Insufficient a.io/gpu, 1 Insufficient cpu, 1 Too many pods"},
                 {"no request fits an overfull node", {node("n1"), pod("old").cpu(9).on("n1")}, pod("p"), ""},
                 {"a finished pod takes nothing",
                  {node("n1"), pod("old").cpu(4).on("n1").status("phase: Failed")},
                  pod("p").cpu(4),
                  ""}},
                [](const Row& row) {
                  CHECK(Bench{row.objects}.message(row.probe) ==
                        (row.reasons.empty() ? "" : cat("0/1 nodes are available: ", row.reasons, ".")));
                });
  CHECK(*Bench{{}}.decide(pod("p")).message == "no nodes available to schedule pods");
}

TEST_CASE("the fit score has three strategies", "[core]") {
  const auto scores = [](std::string_view strategy) {
    return Bench{{node("small"), node("large").cpu(16)},
                 cat("pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {", strategy, "}}}]")}
        .scores(pod("p").requests("cpu: 2, memory: 4Gi"), PluginId::node_resources_fit);
  };
  CHECK(scores("type: LeastAllocated") == Totals{62, 81});
  CHECK(scores("type: MostAllocated, resources: [{name: cpu, weight: 3}, {name: memory}]") == Totals{43, 15});
  CHECK(scores("type: RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [{utilization: 20, score: 0}, "
               "{utilization: 70, score: 10}]}") == Totals{35, 10});
}

TEST_CASE("the fit score counts pod-level requests", "[core]") {
  CHECK(Bench{{node("n1")}}.scores(pod("p").spec("resources: {requests: {cpu: 2, memory: 8Gi}}"),
                                   PluginId::node_resources_fit) == Totals{50});
}

TEST_CASE("the other node scores", "[core]") {
  const Bench bench{
      {node("a").taints("{key: x, effect: PreferNoSchedule}, {key: z, effect: PreferNoSchedule}").labels("disk: ssd"),
       node("b")
           .cpu(8)
           .taints("{key: x, effect: PreferNoSchedule}")
           .status("images: [{names: ['app:1'], sizeBytes: 1572864000}]"),
       node("c")}};
  const auto probe = pod("p")
                         .requests("cpu: 2, memory: 4Gi")
                         .spec(
                             "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 7, "
                             "preference: {matchExpressions: [{key: disk, operator: Exists}]}}]}}");
  CHECK(bench.scores(probe, PluginId::taint_toleration) == Totals{0, 150, 300});
  CHECK(bench.scores(probe, PluginId::node_affinity) == Totals{200, 0, 0});
  CHECK(bench.scores(probe, PluginId::balanced_allocation) == Totals{87, 100, 87});
  CHECK(bench.scores(probe, PluginId::image_locality) == Totals{0, 48, 0});
  CHECK(bench.scores(pod("empty"), PluginId::balanced_allocation).empty());
}

TEST_CASE("ignored resources and added affinity come from the config", "[core]") {
  Bench bench{{node("a"), node("b").labels("pool: x")},
              "pluginConfig: [{name: NodeResourcesFit, args: {ignoredResourceGroups: [a.io]}}, {name: NodeAffinity, "
              "args: {addedAffinity: "
              "{requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, "
              "operator: Exists}]}]}}}}]"};
  CHECK(bench.feasible(pod("p").requests("a.io/gpu: 1")) == "b");
}

TEST_CASE("a waiting pod is woken only by what could help it", "[core]") {
  Bench bench{{node("n1"), pod("a").cpu(1).on("n1"), pod("b").cpu(3).on("n1")}};
  const auto probe = pod("p").cpu(3);
  CHECK_FALSE(bench.wakes(probe, [&] { return bench.put(node("n1").labels("a: b")); }));
  CHECK_FALSE(bench.wakes(probe, [&] { return bench.put(node("tiny").cpu(1)); }));
  CHECK_FALSE(bench.wakes(probe, [&] { return bench.remove(pod("a")); }));
  SECTION("enough room freed") {
    CHECK(bench.wakes(probe, [&] { return bench.remove(pod("b")); }));
  }
  SECTION("a pod shrunk") {
    CHECK(bench.wakes(probe, [&] { return bench.put(pod("b").cpu(1).on("n1")); }));
  }
  SECTION("a node grown") {
    CHECK(bench.wakes(probe, [&] { return bench.put(node("tiny").cpu(3)); }));
  }
}

}  // namespace

}  // namespace troupe::test

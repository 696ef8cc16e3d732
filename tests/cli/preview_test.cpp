#include "tests/support/builders.hpp"
#include "tests/support/command.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

std::string names_in(const nlohmann::json& list) {
  std::vector<std::string> names;
  for (const auto& pod : list) names.push_back(pod["name"]);
  return join(names, " ");
}

TEST_CASE("a preview lists what differs between the two futures", "[cli]") {
  const Scratch scratch;
  const auto owned = manifest("v1", "Pod", "owned, ownerReferences: [{kind: ReplicaSet, name: r, controller: true}]",
                              pod_spec("requests: {cpu: 1}", "nodeName: n1"));
  const auto ended = manifest("v1", "Pod", "ended", pod_spec("requests: {cpu: 1}") + ", status: {phase: Failed}");
  const auto base = scratch.write("base.yaml", node_manifest("n1") + node_manifest("n2") + owned + ended +
                                                   pod_manifest("lone", "requests: {cpu: 3}", "nodeName: n1") +
                                                   pod_manifest("fits", "requests: {cpu: 4}") +
                                                   pod_manifest("huge", "requests: {cpu: 9}"));
  const auto preview = [&](const std::string& flag, const std::string& value) {
    return run_command({"simulate", "-f", base, flag, value, "-o", "json"});
  };

  const auto larger = preview("--with", scratch.write("change.yaml", node_manifest("n2", 13)));
  CHECK(names_in(larger.json()["start"]) == "huge");
  CHECK(larger.err.empty());

  const auto drained = preview("--without", "node/n1").json();
  CHECK(names_in(drained["evicted"]) == "lone owned");
  CHECK(names_in(drained["start"]) == "owned");
  CHECK(names_in(drained["heldBack"]) == "fits");
  CHECK(names_in(drained["waiting"]) == "huge");

  const auto* unlimited =
      "{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, profiles: [{plugins: {filter: "
      "{disabled: [{name: NodeResourcesFit}]}}}]}";
  CHECK(names_in(preview("--with-config", scratch.write("config.yaml", unlimited)).json()["start"]) == "huge");
  CHECK_THAT(preview("--without", "node/n9").err, Contains("there is no \"node/n9\""));
  CHECK_THAT(run_command({"simulate", "-f", base, "--without", "node/n2"}).out,
             Contains("0 would start, 0 would be evicted, 1 would no longer start, 1 would still wait"));
}

TEST_CASE("simulate reads the simulator's snapshots, with their config", "[cli]") {
  const auto* packing =
      "profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}], "
      "plugins: {score: {disabled: [{name: NodeResourcesBalancedAllocation}]}}}]";
  const auto volume = from_yaml(
      "metadata: {name: v}, spec: {capacity: {storage: 1Gi}, claimRef: {namespace: default, name: c, uid: old}}");
  const nlohmann::json snapshot{
      {"nodes", {node("idle").json(), node("busy").json()}},
      {"pods", {pod("old").cpu(2).on("busy").json(), pod("new").cpu(1).claims({"c"}).json()}},
      {"pvs", {volume}},
      {"pvcs", {from_yaml("metadata: {name: c, uid: new}, spec: {volumeName: v}")}},
      {"priorityClasses", {from_yaml("metadata: {name: system-node-critical}, value: unreadable")}},
      {"namespaces", nullptr},
      {"schedulerConfig", from_yaml(packing)}};
  const auto result = simulate_text(snapshot.dump());
  INFO(result.err << result.out);
  CHECK(result.places() == "new=busy");
}

}  // namespace

}  // namespace troupe::test

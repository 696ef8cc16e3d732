#include "tests/support/builders.hpp"
#include "tests/support/command.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

std::string workload(std::string_view kind, std::string_view fields, std::string_view more = "") {
  return manifest(kind == "Job" ? "batch/v1" : "apps/v1", kind, "w",
                  cat("spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, ",
                      pod_spec("", more), "}, ", fields, "}"));
}

TEST_CASE("the example of queues shows gangs, shares and a gang at its queue's limit", "[cli]") {
  const auto result = run_command({"simulate", "-f", TROUPE_SOURCE_DIR "/docs/examples/queues.yaml"});
  CHECK_THAT(result.out, Contains("queue product resource quota insufficient: nvidia.com/gpu") && Contains("Inqueue") &&
                             Contains("  research   Open") && Contains("4 bound, 2 pending"));
}

TEST_CASE("the example of quotas shows a borrower at its runtime", "[cli]") {
  const auto* example = TROUPE_SOURCE_DIR "/docs/examples/quota.yaml";
  CHECK_THAT(run_command({"simulate", "-f", example}).out,
             Contains("\n  batch   cpu=4") && Contains("6 bound, 1 pending"));
  CHECK(run_command({"simulate", "-f", example, "-o", "json"}).json()["quotas"]["batch"] ==
        from_yaml("runtime: {cpu: '8'}, request: {cpu: '10'}, used: {cpu: '8'}"));
  CHECK_THAT(run_command({"simulate", "-f", example, "-o", "yaml"}).out,
             Contains("quota.scheduling.koordinator.sh/child-request"));
}

TEST_CASE("the examples show placed and waiting pods", "[cli]") {
  const auto result = run_command({"simulate", "-f", TROUPE_SOURCE_DIR "/examples", "--explain"});
  CHECK(result.status == 0);
  CHECK(result.err.empty());
  CHECK_THAT(result.out, Contains("Insufficient nvidia.com/gpu") && Contains("NodeResourcesFit") &&
                             Catch::EndsWith("5 bound, 2 pending\n"));
}

TEST_CASE("workloads become the pods that the input lacks", "[cli]") {
  struct Row {
    std::string rule;
    std::string manifests;
    std::string places;
  };
  const auto existing = manifest("v1", "Pod", "old, labels: {app: w}", pod_spec("", "nodeName: a"));
  for_rows<Row>(
      {{"a Deployment's pods are spread, though one node is roomier", workload("Deployment", "replicas: 2"),
        "w-0=a w-1=b"},
       {"pods that exist count", workload("ReplicaSet", "replicas: 2") + existing, "w-0=b"},
       {"a StatefulSet keeps its ordinals", workload("StatefulSet", "ordinals: {start: 3}"), "w-3=a"},
       {"a DaemonSet covers the nodes without one", workload("DaemonSet", "") + existing, "w-b=b"},
       {"a Job runs no more than it needs", workload("Job", "parallelism: 5, completions: 1"), "w-0=a"},
       {"a suspended Job runs nothing", workload("Job", "suspend: true"), ""}},
      [](const Row& row) {
        CHECK(simulate_text(node_manifest("a", 64) + node_manifest("b") + row.manifests).places() == row.places);
      });
}

TEST_CASE("new pods get the API server's defaults, and dumped ones keep theirs", "[cli]") {
  struct Row {
    std::string rule;
    std::string manifests;
    std::string places;
  };
  const auto range = manifest("v1", "LimitRange", "r", "spec: {limits: [{type: Container, default: {cpu: 5}}]}");
  const auto networked = [](const char* name) {
    return manifest("v1", "Pod", name,
                    "spec: {hostNetwork: true, containers: [{name: c, ports: [{containerPort: 80}]}]}");
  };
  for_rows<Row>(
      {{"a limit is the request", pod_manifest("p", "limits: {cpu: 5}"), "p="},
       {"a LimitRange fills in", pod_manifest("p", "") + range, "p="},
       {"not for a pod with a UID", pod_manifest("p, uid: u", "") + range, "p=a"},
       {"a RuntimeClass adds overhead",
        pod_manifest("p", "requests: {cpu: 4}", "runtimeClassName: vm") +
            manifest("node.k8s.io/v1", "RuntimeClass", "vm", "overhead: {podFixed: {cpu: 1m}}"),
        "p="},
       {"a class gives priority",
        pod_manifest("p", "requests: {cpu: 3}") +
            pod_manifest("q", "requests: {cpu: 3}", "priorityClassName: system-node-critical"),
        "p= q=a"},
       {"the host network takes host ports", networked("p") + networked("q"), "p=a q="},
       {"any scheduler's pod is taken", pod_manifest("p", "", "schedulerName: other"), "p=a"}},
      [](const Row& row) { CHECK(simulate_text(node_manifest("a") + row.manifests).places() == row.places); });
}

TEST_CASE("evictions are reported, and victims do not come back", "[cli]") {
  const auto input = node_manifest("a") + pod_manifest("old", "requests: {cpu: 4}", "nodeName: a") +
                     pod_manifest("p", "requests: {cpu: 1}", "priorityClassName: system-node-critical");
  const auto result = simulate_text(input);
  CHECK(result.places() == "p=a");
  CHECK(result.json()["evicted"] ==
        R"([{"namespace": "default", "name": "old", "node": "a", "by": "default/p"}])"_json);
  CHECK(result.json()["summary"] == R"({"bound": 1, "pending": 0, "evicted": 1})"_json);
  CHECK_THAT(simulate_text(input, "table").out, Contains("EVICTED POD") && Contains("1 bound, 0 pending, 1 evicted"));
  CHECK_THAT(simulate_text(input, "yaml").out, !Contains("old"));
}

TEST_CASE("the embedded cluster binds and provisions claims", "[cli]") {
  const std::string claim_spec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
  const auto default_class = [](std::string_view mode) {
    return manifest("storage.k8s.io/v1", "StorageClass",
                    "s, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}",
                    cat("provisioner: a.io, volumeBindingMode: ", mode));
  };
  const auto nodes = node_manifest("a") + node_manifest("b");
  const auto user = pod_manifest("p", "", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]") +
                    manifest("v1", "PersistentVolumeClaim", "c", claim_spec);
  CHECK(simulate_text(nodes + user).places() == "p=");
  CHECK(simulate_text(nodes + user + default_class("Immediate")).places() == "p=a");
  CHECK(simulate_text(nodes + user +
                      manifest("v1", "PersistentVolume", "v, labels: {topology.kubernetes.io/zone: b}",
                               "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 2Gi}}"))
            .places() == "p=b");

  const auto stateful =
      nodes + default_class("WaitForFirstConsumer") +
      workload("StatefulSet", cat("replicas: 2, volumeClaimTemplates: [{metadata: {name: data}, ", claim_spec, "}]"),
               cat("volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {", claim_spec, "}}}]"));
  CHECK(simulate_text(stateful).places() == "w-0=a w-1=b");
  const auto after = simulate_text(stateful, "yaml").out;
  CHECK(
      simulate_text(after + pod_manifest("p", "", "volumes: [{name: v, persistentVolumeClaim: {claimName: data-w-1}}]"))
          .places() == "p=b");
}

TEST_CASE("the final state reads back, and nothing more happens to it", "[cli]") {
  const auto once = run_command({"simulate", "-f", TROUPE_SOURCE_DIR "/examples", "-o=yaml"}).out;
  const auto twice = simulate_text(once, "yaml");
  CHECK(twice.err.empty());
  CHECK(twice.out == once);
}

TEST_CASE("Lists and folders are read, and other kinds are skipped with one note", "[cli]") {
  const Scratch scratch;
  scratch.write(
      "in/nodes.json",
      R"({"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": {"name": "a"}, "status": {"allocatable": {"pods": 1}}}]})");
  scratch.write("in/deep/app.yml", pod_manifest("p", "", "futureField: 1") + manifest("v1", "ConfigMap", "x", "") +
                                       manifest("v1", "ConfigMap", "z", ""));
  scratch.write("in/README.md", "\tnot YAML");
  const auto result = run_command({"simulate", "-f", scratch.path() / "in", "-o", "json"});
  CHECK(result.places() == "p=a");
  CHECK_THAT(result.err,
             Contains("spec.futureField: unknown field, ignored") && Contains("does not read: 2 ConfigMap"));
}

}  // namespace

}  // namespace troupe::test

#include <filesystem>

#include "tests/support/builders.hpp"
#include "tests/support/command.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

std::string gpu_nodes(int count) {
  std::string text;
  for (int i = 0; i < count; ++i)
    text += manifest("v1", "Node", cat("n", i), "status: {capacity: {cpu: 8, pods: 110, nvidia.com/gpu: 8}}");
  return text;
}

TEST_CASE("each client's example in the manual starts only if all of it fits", "[cli]") {
  const Scratch scratch;
  int examples = 0;
  for (const auto& file : std::filesystem::directory_iterator{TROUPE_SOURCE_DIR "/docs/examples/clients"}) {
    ++examples;
    for (const int nodes : {1, 2}) {
      const auto result = run_command(
          {"simulate", "-f", scratch.write("nodes.yaml", gpu_nodes(nodes)), "-f", file.path(), "-o", "json"});
      CAPTURE(file.path(), nodes, result.out);
      REQUIRE(result.err.empty());
      CHECK_FALSE(result.json()["pods"].empty());
      CHECK(result.json()["summary"][nodes == 1 ? "bound" : "pending"] == 0);
    }
  }
  CHECK(examples == 8);
}

TEST_CASE("the manual's example of racks gives what it shows", "[cli]") {
  std::ostringstream page;
  page << std::ifstream{TROUPE_SOURCE_DIR "/docs/topology.md"}.rdbuf();
  const auto result = run_command({"simulate", "-f", TROUPE_SOURCE_DIR "/docs/examples/racks.yaml"});
  CHECK_THAT(result.out, Contains("example.com/rack=1 node=2"));
  CHECK_THAT(page.str(), Contains(result.out));
}

std::string template_of(int cores) { return cat("template: {", pod_spec(cat("requests: {cpu: ", cores, "}")), "}"); }

TEST_CASE("workloads become the pods that their controllers would make", "[cli]") {
  struct Row {
    std::string rule;
    std::string input;
  };
  const auto pods = template_of(1);
  const auto* trainer = "trainer.kubeflow.org/v1alpha1";
  for_rows<Row>(
      {{"j-ps-0=n1 j-worker-0=n1 j-worker-1=n1",
        manifest("batch.volcano.sh/v1alpha1", "Job", "j",
                 cat("spec: {tasks: [{name: ps, replicas: 1, ", pods, "}, {name: worker, replicas: 2, ", pods, "}]}"))},
       {"j-a-0-0=n1 j-a-1-0=n1",
        manifest("jobset.x-k8s.io/v1alpha2", "JobSet", "j",
                 cat("spec: {replicatedJobs: [{name: a, replicas: 2, template: {spec: {", pods, "}}}]}"))},
       {"j-launcher=n1 j-worker-0=n1",
        manifest("kubeflow.org/v2beta1", "MPIJob", "j",
                 cat("spec: {mpiReplicaSpecs: {Launcher: {", pods, "}, Worker: {", pods, "}}}"))},
       {"j-raycluster-head=n1 j-0=n1",
        manifest("ray.io/v1", "RayJob", "j", cat("spec: {rayClusterSpec: {headGroupSpec: {", pods, "}}}"))},
       {"j-0=n1 j-0-1=n1 j-1=n1 j-1-1=n1",
        manifest("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "j",
                 cat("spec: {replicas: 2, leaderWorkerTemplate: {size: 2, workerTemplate: {", pod_spec(""), "}}}"))},
       {"j-node-0-0=n1 j-node-0-1=n1",
        manifest(trainer, "TrainJob", "j", "spec: {runtimeRef: {name: r}, trainer: {numNodes: 2}}") +
            manifest(trainer, "ClusterTrainingRuntime", "r",
                     cat("spec: {template: {spec: {replicatedJobs: [{name: node, template: {metadata: {labels: "
                         "{trainer.kubeflow.org/trainjob-ancestor-step: trainer}}, spec: {",
                         pods, "}}}]}}}"))}},
      [](const Row& row) {
        const auto result = simulate_text(node_manifest("n1") + row.input);
        REQUIRE(result.err.empty());
        CHECK(result.places() == row.rule);
        CHECK(simulate_text(simulate_text(node_manifest("n1") + row.input, "yaml").out).places().empty());
      });
}

TEST_CASE("what simulate leaves out is named", "[cli]") {
  const auto result =
      simulate_text(manifest("batch/v1", "Job", "paused", cat("spec: {suspend: true, ", template_of(1), "}")) +
                    manifest("sparkoperator.k8s.io/v1beta2", "SparkApplication", "s", "spec: {}"));
  CHECK_THAT(result.err, Contains("it is suspended") && Contains("SparkApplication.sparkoperator.k8s.io"));
  CHECK(result.json()["skipped"] == from_yaml("SparkApplication.sparkoperator.k8s.io: 1"));
}

std::string web(int replicas, int cores) {
  return manifest("apps/v1", "Deployment", "web",
                  cat("spec: {replicas: ", replicas, ", selector: {matchLabels: {app: web}}, template: {metadata: ",
                      "{labels: {app: web}}, ", pod_spec(cat("requests: {cpu: ", cores, "}")), "}}"));
}

TEST_CASE("a preview replaces or removes the pods of a workload that changes", "[cli]") {
  const Scratch scratch;
  const auto running = scratch.write("base.yaml", simulate_text(node_manifest("n1") + web(4, 1), "yaml").out);
  const auto counts = [&](const std::string& flag, const std::string& value) {
    const auto json = run_command({"simulate", "-f", running, flag, value, "-o", "json"}).json();
    return std::tuple{json["removed"].size(), json["start"].size(), json["waiting"].size()};
  };
  const auto with = [&](const std::string& text) { return counts("--with", scratch.write("change.yaml", text)); };
  CHECK(with(web(4, 1)) == std::tuple{0, 0, 0});
  CHECK(with(web(4, 2)) == std::tuple{4, 2, 2});
  CHECK(with(web(1, 1)) == std::tuple{3, 0, 0});
  CHECK(with("{kind: Deployment, metadata: {name: web}, spec: {replicas: 5}}") == std::tuple{0, 0, 1});
  CHECK(counts("--without", "deployment/web") == std::tuple{4, 0, 0});
}

TEST_CASE("a patch keeps an object's other fields, and a change that is not read is refused", "[cli]") {
  const Scratch scratch;
  const auto in_queue = [](const std::string& name, std::string_view resources) {
    return manifest("v1", "Pod", name + ", annotations: {scheduling.volcano.sh/queue-name: q}", pod_spec(resources));
  };
  const auto base = scratch.write(
      "base.yaml",
      node_manifest("n1") + in_queue("cpu", "requests: {cpu: 2}") + in_queue("memory", "requests: {memory: 2Gi}") +
          manifest("scheduling.volcano.sh/v1beta1", "Queue", "q", "spec: {capability: {cpu: 1, memory: 1Gi}}"));
  const auto with = [&](const std::string& text) {
    return run_command({"simulate", "-f", base, "--with", scratch.write("change.yaml", text), "-o", "json"});
  };
  const auto* raise = "kind: Queue\nmetadata: {name: q}\nspec: {capability: {cpu: 2}}\n";
  CHECK(with(raise).json()["start"].size() == 1);
  CHECK(with(cat("apiVersion: scheduling.volcano.sh/v1beta1\n", raise)).json()["start"].size() == 2);
  CHECK(with("kind: Queue\nmetadata: {name: other}\nspec: {weight: 2}\n").status == 2);
  CHECK(with(manifest("example.com/v1", "Trainer", "t", "spec: {}")).status == 2);
  CHECK(with(manifest("v1", "ConfigMap", "c", "data: {}")).status == 0);
}

}  // namespace

}  // namespace troupe::test

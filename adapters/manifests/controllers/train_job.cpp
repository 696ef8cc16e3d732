#include "adapters/manifests/controllers/controller.hpp"

// Kubeflow Trainer's TrainJob, which becomes a JobSet from its runtime.

namespace troupe {
namespace {

/// Lists of named things, such as containers and volumes, are added to and not replaced.
void patch_pod_template(Json& pod_template, const Field& metadata, const Field& spec) {
  if (metadata) pod_template["metadata"].merge_patch(json_of(metadata));
  for (const auto* key : {"nodeSelector", "affinity", "tolerations", "schedulingGates"}) {
    if (spec[key]) pod_template["spec"][key].merge_patch(json_of(spec[key]));
  }
  spec["volumes"].for_each([&](const Field& volume) { pod_template["spec"]["volumes"].push_back(json_of(volume)); });
}

void apply_patches(const Field& train_job, std::string_view job, Json& pod_template) {
  train_job["runtimePatches"].for_each([&](const Field& patch) {
    patch["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"].for_each([&](const Field& each) {
      const auto given = each["template"]["spec"]["template"];
      if (each["name"].view() == job) patch_pod_template(pod_template, given["metadata"], given["spec"]);
    });
  });
  // Earlier releases spell them so.
  for (const auto* key : {"podTemplateOverrides", "podSpecOverrides"}) {
    train_job[key].for_each([&](const Field& each) {
      each["targetJobs"].for_each([&](const Field& target) {
        if (target["name"].view() == job)
          patch_pod_template(pod_template, each["metadata"], each["spec"] ? each["spec"] : each);
      });
    });
  }
}

void apply_trainer(const Field& trainer, Json& pod_template) {
  for (auto& container : pod_template["spec"]["containers"]) {
    if (container.value("name", Json{}) != "node") continue;
    if (trainer["image"]) container["image"] = trainer["image"].view();
    if (trainer["resourcesPerNode"]) container["resources"] = json_of(trainer["resourcesPerNode"]);
  }
}

/// The runtime's replicated jobs as the TrainJob sets them, without the initializers.
Json training_jobs(Expansion& made, const Field& runtime) {
  const auto trainer = made.spec["trainer"];
  const auto mpi = runtime["mlPolicy"]["mpi"];
  const auto nodes = trainer["numNodes"].int32(runtime["mlPolicy"]["numNodes"].int32(1, 0), 0);
  auto jobs = Json::array();
  runtime["template"]["spec"]["replicatedJobs"].for_each([&](const Field& given) {
    const auto name = given["name"].required_text();
    const auto step = given["template"]["metadata"]["labels"]["trainer.kubeflow.org/trainjob-ancestor-step"].view();
    if (step.ends_with("-initializer")) {
      made.notes.push_back(cat("its ", step, " ends before the training starts, so it is left out"));
      return;
    }
    auto& job = jobs.emplace_back(json_of(given));
    job.erase("dependsOn");
    auto& spec = job["template"]["spec"];
    spec["template"] = made.pod_template(given["template"]["spec"]["template"]);
    const bool is_nodes = mpi ? name == "node" : step == "trainer";
    if (is_nodes)
      spec["parallelism"] = spec["completions"] = mpi["runLauncherAsNode"].flag() ? std::max(1, nodes - 1) : nodes;
    if (is_nodes || step == "trainer") apply_trainer(trainer, spec["template"]);
    apply_patches(made.spec, name, spec["template"]);
  });
  return jobs;
}

void add_training_group(Expansion& made, const Field& runtime, Json& jobs) {
  const auto policy = runtime["podGroupPolicy"];
  if (!policy["volcano"] && !policy["coscheduling"]) return;
  std::vector<std::pair<Json*, std::int64_t>> members;
  Json priority_class;
  for (auto& job : jobs) {
    auto& spec = job["template"]["spec"];
    members.emplace_back(&spec["template"], spec.value("parallelism", std::int64_t{1}) * job.value("replicas", 1));
    priority_class = spec["template"]["spec"].value("priorityClassName", priority_class);
  }
  auto& spec = made.add_gang(policy["volcano"] ? Kind::pod_group : Kind::co_group, made.manifest.name, members)["spec"];
  if (!policy["volcano"]) return;
  if (!priority_class.is_null()) spec["priorityClassName"] = priority_class;
  if (const auto topology = policy["volcano"]["networkTopology"]) spec["networkTopology"] = json_of(topology);
  for (const auto& annotations : {runtime["template"]["metadata"]["annotations"], made.spec["annotations"]}) {
    if (const auto queue = annotations[annotation::queue_name]) spec["queue"] = queue.view();
  }
}

}  // namespace

void expand_train_job(Expansion& made) {
  const auto reference = made.spec["runtimeRef"];
  const auto name = reference["name"].required_text();
  const bool is_namespaced = reference["kind"].view() == "TrainingRuntime";
  const auto* kind = is_namespaced ? "TrainingRuntime" : "ClusterTrainingRuntime";
  if (!made.is_running(made.spec["suspend"])) return;
  const auto* found = made.inventory.find(kind, is_namespaced ? made.manifest.ns : "", name);
  if (!found) {
    const auto problem = cat("the input has no ", kind, " ", in_quotes(name), ", so nothing tells what its pods are");
    if (made.manifest.is_change) reference["name"].fail(problem);
    if (made.name_of_owned("JobSet", "").empty()) made.notes.push_back(problem);
    return;
  }
  JsonParser parser;
  const auto runtime = parser.parse(found->json).value()["spec"];
  auto jobs = training_jobs(made, runtime);
  add_training_group(made, runtime, jobs);
  auto& set = made.add_object(info_of(Kind::job_set).api_version, "JobSet", made.manifest.name,
                              {{"replicatedJobs", std::move(jobs)}});
  if (const auto annotations = runtime["template"]["metadata"]["annotations"])
    set["metadata"]["annotations"] = json_of(annotations);
}

}  // namespace troupe

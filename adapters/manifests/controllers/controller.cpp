#include "adapters/manifests/controllers/controller.hpp"

#include "adapters/codec/decode_pod.hpp"
#include "adapters/codec/limits.hpp"
#include "core/admission/admit_resources.hpp"

namespace troupe {
namespace {

PodSpec decode_template(const Json& pod_template) {
  JsonParser parser;
  PodSpec spec;
  decode_pod(parser.parse(pod_template.dump()).value(), spec);
  return spec;
}

bool has_finished(const Field& status) {
  constexpr std::array endings{"Complete",      "Completed",          "Succeeded",  "Failed",
                               "FailureTarget", "SuccessCriteriaMet", "Completing", "Terminating",
                               "Terminated",    "Aborting",           "Aborted"};
  const auto is_ending = [&](const Field& word) { return std::ranges::count(endings, word.view()) > 0; };
  bool finished =
      is_ending(status["jobDeploymentStatus"]) || (status["state"].is_map() && is_ending(status["state"]["phase"]));
  status["conditions"].for_each([&](const Field& each) {
    finished |= each["type"] && is_ending(each["type"]) && each["status"].view() == "True";
  });
  return finished;
}

}  // namespace

std::span<const Controller> controllers() {
  static constexpr auto all = std::to_array<Controller>({
      {"Deployment", "apps/v1", expand_deployment},
      {"ReplicaSet", "apps/v1", expand_replica_set},
      {"ReplicationController", "v1", expand_replica_set},
      {"StatefulSet", "apps/v1", expand_stateful_set},
      {"DaemonSet", "apps/v1", expand_daemon_set},
      {"Job", "batch/v1", expand_job},
      {"Job", "batch.volcano.sh/v1alpha1", expand_volcano_job},
      {"JobSet", "jobset.x-k8s.io/v1alpha2", expand_job_set},
      {"PyTorchJob", "kubeflow.org/v1", expand_kubeflow_job},
      {"TFJob", "kubeflow.org/v1", expand_kubeflow_job},
      {"XGBoostJob", "kubeflow.org/v1", expand_kubeflow_job},
      {"PaddleJob", "kubeflow.org/v1", expand_kubeflow_job},
      {"JAXJob", "kubeflow.org/v1", expand_kubeflow_job},
      {"MXJob", "kubeflow.org/v1", expand_kubeflow_job},
      {"MPIJob", "kubeflow.org/v2beta1", expand_kubeflow_job},
      {"MPIJob", "kubeflow.org/v1", expand_kubeflow_job},
      {"RayCluster", "ray.io/v1", expand_ray_cluster},
      {"RayCluster", "ray.io/v1alpha1", expand_ray_cluster},
      {"RayJob", "ray.io/v1", expand_ray_job},
      {"RayJob", "ray.io/v1alpha1", expand_ray_job},
      {"RayService", "ray.io/v1", expand_ray_job},
      {"RayService", "ray.io/v1alpha1", expand_ray_job},
      {"LeaderWorkerSet", "leaderworkerset.x-k8s.io/v1", expand_leader_worker_set},
      {"TrainJob", "trainer.kubeflow.org/v1alpha1", expand_train_job},
  });
  return all;
}

bool Expansion::is_running(const Field& suspend) {
  if (object["metadata"]["deletionTimestamp"].time() || has_finished(object["status"])) return false;
  if (!suspend.flag() || manifest.is_change) return true;
  notes.emplace_back("it is suspended, so it has no pods; give it to --with to see it run");
  return false;
}

Json Expansion::pod_template(const Field& given) const {
  if (!given) given.fail("is required");
  PodSpec checked;
  decode_pod(given, checked);
  auto json = json_of(given);
  set_controller(json, manifest.api_version, manifest.kind, manifest.name);
  return json;
}

WorkloadResource& Expansion::add_pods(WorkloadResource pods, const Json& pod_template, const Field& origin) {
  pods.ns = manifest.ns;
  pods.source = {manifest.kind, manifest.name};
  pods.owner = manifest.owner;
  auto labelled = pod_template;
  add_labels(labelled, pods.role_labels);
  pods.pod_template = decode_template(labelled);
  pods.template_json = labelled.dump();
  pods.template_path = origin.path();
  return pod_sets.emplace_back(std::move(pods));
}

Json& Expansion::add_object(std::string_view api_version, std::string_view kind, const std::string& name, Json spec) {
  auto& json = objects.emplace_back(Json{{"apiVersion", api_version},
                                         {"kind", kind},
                                         {"metadata", {{"name", name}, {"namespace", manifest.ns}}},
                                         {"spec", std::move(spec)}});
  if (manifest.created) json["metadata"]["creationTimestamp"] = format_time(*manifest.created);
  set_controller(json, manifest.api_version, manifest.kind, manifest.name);
  return json;
}

Json& Expansion::add_gang(Kind kind, const std::string& name, std::span<const std::pair<Json*, std::int64_t>> members) {
  std::int64_t min = 0;
  Amounts sum;
  for (const auto& [pod_template, count] : members) {
    auto pod = decode_template(*pod_template);
    default_requests(pod);
    min += count;
    for (const auto& [resource, amount] : demand_of(pod).requests)
      sum[resource] = saturated(sum.get(resource) + (Int128{amount} * count));
    auto& metadata = (*pod_template)["metadata"];
    (kind == Kind::pod_group ? metadata["annotations"]["scheduling.k8s.io/group-name"]
                             : metadata["labels"]["scheduling.x-k8s.io/pod-group"]) = name;
  }
  auto& group =
      add_object(info_of(kind).api_version, "PodGroup", name, {{"minMember", std::min<std::int64_t>(min, INT32_MAX)}});
  for (const auto& [resource, amount] : sum) group["spec"]["minResources"][resource] = amount_text(resource, amount);
  if (const auto annotations = object["metadata"]["annotations"])
    group["metadata"]["annotations"] = json_of(annotations);
  return group;
}

std::string Expansion::name_of_owned(std::string_view kind, std::string fallback) const {
  for (const auto* owned : inventory.owned_by(manifest)) {
    if (owned->kind == kind) return owned->name;
  }
  return fallback;
}

void Expansion::limit(const Field& count, std::int64_t total) {
  if (std::cmp_greater(total, limits::pod_sets))
    count.fail(cat("would make ", total, " groups of pods, above the limit of ", limits::pod_sets));
}

void set_controller(Json& object, std::string_view api_version, std::string_view kind, const std::string& name) {
  object["metadata"]["ownerReferences"] =
      Json::array({{{"apiVersion", api_version}, {"kind", kind}, {"name", name}, {"controller", true}}});
}

void add_labels(Json& object, const Labels& labels) {
  for (const auto& [key, value] : labels) object["metadata"]["labels"][key] = value;
}

bool has_gang_marks(const Json& pod_template) {
  const auto pod = decode_template(pod_template);
  return pod.membership.names_a_group() || pod.membership.dialect->has_pod_groups();
}

void add_exclusive_placement(Json& pod_template, const std::string& label, const std::string& topology_key) {
  const auto own = Json::array({pod_template["metadata"]["labels"][label]});
  const auto add = [&](const char* side, const Json& requirements) {
    pod_template["spec"]["affinity"][side]["requiredDuringSchedulingIgnoredDuringExecution"].push_back(
        {{"labelSelector", {{"matchExpressions", requirements}}},
         {"namespaceSelector", Json::object()},
         {"topologyKey", topology_key}});
  };
  add("podAffinity", Json::array({{{"key", label}, {"operator", "In"}, {"values", own}}}));
  add("podAntiAffinity", Json::array({{{"key", label}, {"operator", "Exists"}},
                                      {{"key", label}, {"operator", "NotIn"}, {"values", own}}}));
}

}  // namespace troupe

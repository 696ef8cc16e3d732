#include "adapters/codec/decode_pod.hpp"
#include "adapters/manifests/controllers/controller.hpp"
#include "core/admission/admit_resources.hpp"

namespace troupe {
namespace {

struct RayGroup {
  Field given;
  std::string name;
  std::int64_t pods;
  /// Of the gang's minimum.
  std::int64_t min;
  Json pod_template;
};

/// The head first.
std::vector<RayGroup> read_ray_groups(const Expansion& made, const Field& spec) {
  const bool scales = spec["enableInTreeAutoscaling"].flag();
  std::vector<RayGroup> groups{
      {spec["headGroupSpec"], "headgroup", 1, 1, made.pod_template(spec["headGroupSpec"]["template"])}};
  if (scales) {
    const auto resources = spec["autoscalerOptions"]["resources"];
    groups.front().pod_template["spec"]["containers"].push_back(
        {{"name", "autoscaler"},
         {"resources", resources ? json_of(resources) : Json{{"limits", {{"cpu", "500m"}, {"memory", "512Mi"}}}}}});
  }
  spec["workerGroupSpecs"].for_each([&](const Field& given) {
    const std::int64_t hosts = given["suspend"].flag() ? 0 : given["numOfHosts"].int32(1, 0);
    const auto least = given["minReplicas"].int32(0, 0);
    const auto replicas =
        std::max(least, std::min(given["replicas"].int32(0, 0), given["maxReplicas"].int32(INT32_MAX, 0)));
    groups.push_back({given, given["groupName"].required_text(), replicas * hosts, (scales ? least : replicas) * hosts,
                      made.pod_template(given["template"])});
  });
  return groups;
}

void add_task_groups(const Expansion& made, std::span<RayGroup> groups) {
  auto list = Json::array();
  for (const auto& group : groups) {
    PodSpec pod;
    decode_pod(group.given["template"], pod);
    default_requests(pod);
    auto& entry = list.emplace_back(Json{{"name", group.name}, {"minMember", group.min}});
    for (const auto& [name, quantity] : container_requests(pod)) entry["minResource"][name] = quantity.text();
    for (const auto* key : {"nodeSelector", "tolerations", "affinity"})
      entry[key] = json_of(group.given["template"]["spec"][key]);
  }
  for (auto& group : groups) {
    group.pod_template["metadata"]["annotations"].update(
        {{"yunikorn.apache.org/task-group-name", group.name}, {"yunikorn.apache.org/task-groups", list.dump()}});
    for (const auto* key : {"yunikorn.apache.org/app-id", "yunikorn.apache.org/queue"}) {
      if (const auto value = made.object["metadata"]["labels"][key])
        add_labels(group.pod_template, {{key, value.text()}});
    }
  }
}

void add_ray_volcano_group(Expansion& made, std::span<RayGroup> groups,
                           std::span<const std::pair<Json*, std::int64_t>> members) {
  const auto labels = made.object["metadata"]["labels"];
  const auto& owner = made.manifest.owner;
  auto& spec = made.add_gang(
      Kind::pod_group, cat("ray-", owner.kind == "RayJob" ? owner.name : made.manifest.name, "-pg"), members)["spec"];
  if (const auto queue = labels["volcano.sh/queue-name"]) spec["queue"] = queue.view();
  if (const auto priority = labels["ray.io/priority-class-name"]) spec["priorityClassName"] = priority.view();
  if (const auto mode = labels["volcano.sh/network-topology-mode"]) {
    spec["networkTopology"]["mode"] = mode.view();
    if (const auto tier = parse_integer(labels["volcano.sh/network-topology-highest-tier-allowed"].view()))
      spec["networkTopology"]["highestTierAllowed"] = *tier;
  }
  for (auto& group : groups) {
    group.pod_template["metadata"]["annotations"]["volcano.sh/task-spec"] = group.name;
    group.pod_template["spec"]["schedulerName"] = volcano_scheduler;
  }
}

/// Which batch scheduler KubeRay serves is in its own flags, so the cluster's labels and the rest of the input must
/// tell.
void add_ray_gang(Expansion& made, std::span<RayGroup> groups) {
  if (std::ranges::any_of(groups, has_gang_marks, &RayGroup::pod_template)) return;
  const auto labels = made.object["metadata"]["labels"];
  const auto seen = made.inventory.kind_of_groups_owned_by("RayCluster");
  std::vector<std::pair<Json*, std::int64_t>> members;
  for (auto& group : groups) members.emplace_back(&group.pod_template, group.min);
  if (const auto queue = labels["kai.scheduler/queue"]) {
    for (auto& group : groups) add_labels(group.pod_template, {{"kai.scheduler/queue", queue.text()}});
  } else if (labels["ray.io/gang-scheduling-enabled"] && labels["yunikorn.apache.org/app-id"]) {
    add_task_groups(made, groups);
  } else if (labels["volcano.sh/queue-name"] || labels["ray.io/scheduler-name"].view() == volcano_scheduler ||
             seen == Kind::pod_group ||
             groups.front().given["template"]["spec"]["schedulerName"].view() == volcano_scheduler) {
    add_ray_volcano_group(made, groups, members);
  } else if (labels["ray.io/gang-scheduling-enabled"]) {
    made.add_gang(Kind::co_group, made.manifest.name, members);
  }
}

void add_submitter(Expansion& made) {
  const auto given = made.spec["submitterPodTemplate"];
  const Json usual{{"name", "ray-job-submitter"},
                   {"resources", {{"requests", {{"cpu", "500m"}, {"memory", "200Mi"}}}}}};
  made.add_object(
      "batch/v1", "Job", made.manifest.name,
      {{"template", given ? made.pod_template(given) : Json{{"spec", {{"containers", Json::array({usual})}}}}}});
}

}  // namespace

void expand_ray_cluster(Expansion& made) {
  auto groups = read_ray_groups(made, made.spec);
  if (!made.is_running(made.spec["suspend"])) return;
  add_ray_gang(made, groups);
  const auto& cluster = made.manifest.name;
  for (auto& [given, name, pods, min, pod_template] : groups) {
    const bool is_head = &name == &groups.front().name;
    add_labels(pod_template, {{"ray.io/cluster", cluster}, {"ray.io/is-ray-node", "yes"}});
    made.add_pods({.replication = is_head ? Replication::single : Replication::by_count,
                   .name = is_head ? cat(cluster, "-head") : cat(cluster, "-", name, "-worker"),
                   .role_labels = {{"ray.io/group", name}, {"ray.io/node-type", is_head ? "head" : "worker"}},
                   .replicas = pods},
                  pod_template, given["template"]);
  }
}

/// Also for a RayService, which has no submitter.
void expand_ray_job(Expansion& made) {
  const bool is_job = made.manifest.kind == "RayJob";
  const auto cluster = made.spec[is_job ? "rayClusterSpec" : "rayClusterConfig"];
  const bool has_own_cluster = !made.spec["clusterSelector"];
  if (has_own_cluster) read_ray_groups(made, cluster);
  if (!made.is_running(made.spec["suspend"])) return;
  if (has_own_cluster) {
    auto& own = made.add_object(made.manifest.api_version, "RayCluster",
                                made.name_of_owned("RayCluster", made.manifest.name + "-raycluster"), json_of(cluster));
    add_labels(own, made.object["metadata"]["labels"].labels());
  }
  const auto mode = made.spec["submissionMode"].view();
  if (is_job && (mode.empty() || mode == "K8sJobMode")) add_submitter(made);
}

}  // namespace troupe

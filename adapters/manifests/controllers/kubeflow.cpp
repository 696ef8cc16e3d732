#include <absl/strings/ascii.h>

#include "adapters/manifests/controllers/controller.hpp"

// The training operator's kinds, and the MPI operator's.

namespace troupe {
namespace {

struct ReplicaSpec {
  Field given;
  std::string type;
  std::int64_t replicas;
  Json pod_template;
};

/// Whether the operator makes PodGroups is in its own flags, so the job and the rest of the input must tell.
std::optional<Kind> kind_of_kubeflow_group(const Expansion& made, std::span<const ReplicaSpec> specs) {
  if (std::ranges::any_of(specs, has_gang_marks, &ReplicaSpec::pod_template)) return std::nullopt;
  for (const auto& each : specs) {
    const auto scheduler = each.given["template"]["spec"]["schedulerName"].view();
    if (scheduler == volcano_scheduler) return Kind::pod_group;
    if (scheduler.starts_with("scheduler-plugins")) return Kind::co_group;
  }
  if (const auto seen = made.inventory.kind_of_groups_owned_by(made.manifest.kind)) return seen;
  return made.spec["runPolicy"]["schedulingPolicy"] ? std::optional{Kind::pod_group} : std::nullopt;
}

void add_kubeflow_group(Expansion& made, std::span<ReplicaSpec> specs, Kind kind) {
  const auto policy = made.spec["runPolicy"]["schedulingPolicy"];
  auto left = policy["minAvailable"].integer(max_amount, 0);
  std::vector<std::pair<Json*, std::int64_t>> members;
  for (auto& each : specs) {
    left -= members.emplace_back(&each.pod_template, std::min(left, each.replicas)).second;
    if (kind != Kind::pod_group) continue;
    each.pod_template["metadata"]["annotations"]["volcano.sh/task-spec"] = each.type;
    each.pod_template["spec"].emplace("schedulerName", volcano_scheduler);
  }
  auto& spec = made.add_gang(kind, made.manifest.name, members)["spec"];
  if (policy["minResources"]) spec["minResources"] = json_of(policy["minResources"]);
  if (kind != Kind::pod_group) return;
  if (const auto queue =
          policy["queue"] ? policy["queue"] : made.object["metadata"]["annotations"][annotation::queue_name])
    spec["queue"] = queue.view();
  if (policy["priorityClass"]) spec["priorityClassName"] = policy["priorityClass"].view();
}

}  // namespace

void expand_kubeflow_job(Expansion& made) {
  const auto& job = made.manifest.name;
  std::vector<ReplicaSpec> specs;
  made.spec.for_each_member([&](std::string_view key, const Field& by_type) {
    if (!key.ends_with("ReplicaSpecs")) return;
    by_type.for_each_member([&](std::string_view type, const Field& given) {
      auto& added = specs.emplace_back(given, absl::AsciiStrToLower(std::string{type}), given["replicas"].int32(1, 0),
                                       made.pod_template(given["template"]));
      add_labels(added.pod_template, {{"training.kubeflow.org/job-name", job}});
    });
  });
  if (specs.empty()) made.spec.fail("has no replica specs, such as pytorchReplicaSpecs");
  if (!made.is_running(made.spec["runPolicy"]["suspend"])) return;
  if (const auto kind = kind_of_kubeflow_group(made, specs)) add_kubeflow_group(made, specs, *kind);
  const bool is_mpi_operator = made.manifest.api_version == "kubeflow.org/v2beta1";
  for (auto& [given, type, replicas, pod_template] : specs) {
    const auto name = cat(job, "-", type);
    const bool is_launcher = made.manifest.kind == "MPIJob" && type == "launcher";
    if (is_launcher && is_mpi_operator) set_controller(pod_template, "batch/v1", "Job", name);
    made.add_pods(
        {.replication = is_launcher ? Replication::single : Replication::by_ordinal,
         .name = name,
         .role_labels = {{is_mpi_operator ? "training.kubeflow.org/job-role" : "training.kubeflow.org/replica-type",
                          type}},
         .replicas = replicas,
         .ordinal_labels = {"training.kubeflow.org/replica-index"}},
        pod_template, given["template"]);
  }
}

}  // namespace troupe

#include "core/model/job_name.hpp"

#include <absl/strings/ascii.h>

namespace troupe {
namespace {

/// The labels by which the pods of an inner object name the outer one.
constexpr auto outer_labels = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"jobset.sigs.k8s.io/jobset-name", "jobset"},
    {"leaderworkerset.sigs.k8s.io/name", "leaderworkerset"},
    {"sparkoperator.k8s.io/app-name", "sparkapplication"},
    {"ray.io/cluster", "raycluster"},
});

/// Whether the name is `stem`, a dash, and then only characters that pass.
bool is_made_from(std::string_view name, std::string_view stem, bool (*passes)(unsigned char)) {
  return name.size() > stem.size() + 1 && name.starts_with(stem) && name[stem.size()] == '-' &&
         std::ranges::all_of(name.substr(stem.size() + 1), passes);
}

}  // namespace

JobName job_of(const Pod& pod) {
  const auto& labels = *pod.labels;
  const auto& [kind, name] = *pod.owner;
  for (const auto& [label, outer_kind] : outer_labels) {
    if (const auto* outer = labels.find(label)) return {std::string{outer_kind}, *outer};
  }
  // An MPIJob's launcher belongs to a Job, and a Spark executor to its driver.
  if (const auto* outer = labels.find("training.kubeflow.org/job-name"); outer && kind == "Job")
    return {"mpijob", *outer};
  if (kind == "Pod") return {"pod", name};
  if (const auto* hash = labels.find("pod-template-hash"); hash && kind == "ReplicaSet" && name.ends_with("-" + *hash))
    return {"deployment", name.substr(0, name.size() - hash->size() - 1)};
  if (!kind.empty() && kind != "Node") return {absl::AsciiStrToLower(kind), name};
  return pod.membership->names_a_group() ? JobName{"podgroup", pod.membership->group} : JobName{"pod", pod.name};
}

bool is_of_job(const Pod& pod, const JobName& job) {
  const auto own = job_of(pod);
  const auto& [kind, name] = job;
  if (own == job || (pod.owner->name == name && absl::AsciiStrToLower(pod.owner->kind) == kind)) return true;
  if (kind == "podgroup") return pod.membership->group == name;
  // These outer objects leave no mark on their pods but the name of the inner one.
  if (kind == "trainjob") return own == JobName{"jobset", name};
  if (kind == "cronjob") return own.kind == "job" && is_made_from(own.name, name, absl::ascii_isdigit);
  if (kind == "vcjob") return own == JobName{"job", name};
  return (kind == "rayjob" || kind == "rayservice") && own.kind == "raycluster" &&
         (is_made_from(own.name, name, absl::ascii_isalnum) ||
          is_made_from(own.name, name + "-raycluster", absl::ascii_isalnum));
}

}  // namespace troupe

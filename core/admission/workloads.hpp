#pragma once

#include <map>
#include <span>

#include <absl/container/flat_hash_set.h>

#include "core/model/errors.hpp"
#include "core/model/node.hpp"
#include "core/model/object.hpp"
#include "core/model/pod_spec.hpp"

namespace troupe {

/// How a controller knows which pods are missing.
enum class Replication : std::uint8_t {
  /// It keeps a number of them, with any names.
  by_count,
  /// Each has its ordinal in its name.
  by_ordinal,
  /// One pod, with exactly the name.
  single,
  by_node,
};

/// Pods that a controller keeps from one template. A workload object has one such set, or one for each role.
struct WorkloadResource {
  Replication replication{};
  std::string ns;
  /// What its pods' names begin with.
  std::string name;
  /// The workload object, and that object's own controller, such as a ReplicaSet's Deployment.
  Owner source;
  Owner owner;
  /// Of the pods that its template's controller owns, it has those with these labels.
  Labels role_labels;
  /// It adopts the pods with no controller that this selects. An empty one selects none.
  Selector selector;
  /// How many pods should run: replicas, or a Job's parallelism. Unused `by_node`.
  std::int64_t replicas = 1;
  std::int64_t first_ordinal = 0;
  /// The labels that get a pod's ordinal, and its name.
  std::vector<std::string> ordinal_labels;
  std::vector<std::string> name_labels;
  /// As JSON, by name.
  FlatMap<std::string> claim_templates;
  /// Jobs only.
  std::optional<std::int64_t> completions;
  std::int64_t succeeded = 0;
  /// A change to its template leaves its pods as they are.
  bool keeps_old_pods = false;
  PodSpec pod_template;
  /// The same as JSON, and where in the workload object it comes from.
  std::string template_json;
  FieldPath template_path;

  /// How many pods its controller wants now.
  std::int64_t wanted() const { return completions ? std::min(replicas, *completions - succeeded) : replicas; }
};

/// Finds the pods that the controllers would create, given the pods and nodes that exist.
class WorkloadExpander {
 public:
  /// The spans must outlive the expander.
  WorkloadExpander(std::span<const WorkloadResource> workloads, std::span<const Shared<Pod>> pods,
                   std::span<const Shared<Node>> nodes);

  /// A pod that is missing. `target` is the node, for a DaemonSet.
  struct Vacancy {
    std::string name;
    std::string target;
    std::int64_t ordinal = 0;
  };

  /// Fast even for a huge replica count.
  std::size_t vacancy_count(const WorkloadResource& workload) const;
  /// Each pod name is used once, so call this first for the workloads whose names are fixed.
  std::vector<Vacancy> take_vacancies(const WorkloadResource& workload);
  std::vector<const Pod*> pods_of(const WorkloadResource& workload) const;
  /// A workload whose owner also has pods in the input creates none: its owner does.
  bool is_idle(const WorkloadResource& workload) const;
  /// Of these pods of the workload, those that its controller would keep, by their number and names alone.
  static std::vector<const Pod*> kept_of(const WorkloadResource& workload, std::vector<const Pod*> pods);

 private:
  std::vector<std::int64_t> free_indexes(const WorkloadResource& workload, std::size_t count) const;
  std::vector<const Node*> nodes_without_daemon(const WorkloadResource& workload) const;

  std::span<const Shared<Node>> nodes_;
  /// Keys are namespace/kind/name of a workload, or namespace/name of a pod.
  absl::flat_hash_set<std::string> workloads_;
  absl::flat_hash_set<std::string> taken_names_;
  std::map<std::string, std::vector<const Pod*>> owned_;
  /// Pods without a controller, by namespace and then by namespace/label=value.
  std::map<std::string, std::vector<const Pod*>> orphans_;
};

/// The pod as the workload's controller would submit it. It has no UID yet.
PodSpec instantiate(const WorkloadResource& workload, const WorkloadExpander::Vacancy& vacancy);

/// Whether scheduling could tell no difference between pods made from the two. A dump has defaults and labels that the
/// user's own file lacks, so those do not count.
bool is_same_template(PodSpec wanted, PodSpec had);

/// The same, where all that is known is a pod, which webhooks may have added to. `wanted` is admitted.
bool could_be_made_from(const PodSpec& wanted, const Pod& pod);

/// The Deployment that a ReplicaSet of that name would be of. A dump often lacks the ReplicaSets.
inline std::string deployment_behind(const std::string& replica_set) {
  return replica_set.substr(0, replica_set.rfind('-'));
}

/// The node that a DaemonSet's pod is on or meant for.
std::string target_of(const Pod& pod);

}  // namespace troupe

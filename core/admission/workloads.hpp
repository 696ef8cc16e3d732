#pragma once

#include <map>
#include <span>

#include <absl/container/flat_hash_set.h>

#include "core/model/node.hpp"
#include "core/model/object.hpp"
#include "core/model/pod_spec.hpp"

namespace troupe {

enum class WorkloadKind : std::uint8_t {
  stateful_set,
  daemon_set,
  deployment,
  replica_set,
  replication_controller,
  job
};

std::string_view name_of(WorkloadKind kind);

/// An object whose controller would create pods.
struct WorkloadResource {
  WorkloadKind kind{};
  std::string ns;
  std::string name;
  /// Its own controller, such as a ReplicaSet's Deployment.
  Owner owner;
  Selector selector;
  /// How many pods should run: replicas, or a Job's parallelism. Unused for a DaemonSet.
  std::int64_t replicas = 1;
  /// StatefulSets only.
  std::int64_t first_ordinal = 0;
  std::vector<std::string> claim_templates;
  /// Jobs only.
  std::optional<std::int64_t> completions;
  std::int64_t succeeded = 0;
  bool terminating = false;
  /// It has Volcano's annotation `group-min-member`.
  bool is_gang = false;
  PodSpec pod_template;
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
  /// Each pod name is used once, so call this for StatefulSets first: their names are fixed.
  std::vector<Vacancy> take_vacancies(const WorkloadResource& workload);

 private:
  std::vector<const Pod*> pods_of(const WorkloadResource& workload) const;
  bool is_idle(const WorkloadResource& workload) const;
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

/// The controller of the workload's pods, if scheduling reads it: itself, or a Deployment's ReplicaSet.
std::optional<Object> controller_of(const WorkloadResource& workload);

}  // namespace troupe

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/interner.hpp"
#include "core/model/pod.hpp"

namespace troupe {

struct ResourceRequirements {
  ResourceList requests;
  ResourceList limits;
};

struct ContainerPort {
  std::int32_t container_port = 0;
  HostPort host;
};

/// What the kubelet says a container or a pod holds, which differs from the spec during a resize.
struct Grant {
  ResourceList actual;
  ResourceList allocated;
};

struct Container {
  std::string name;
  std::string image;
  ResourceRequirements resources;
  std::vector<ContainerPort> ports;
  /// An init container with `restartPolicy: Always`.
  bool sidecar = false;
  std::optional<Grant> granted;
};

/// A Pod with the detail that defaulting and admission need. `PodCompactor` reduces it to a `Pod`.
struct PodSpec {
  /// The fields that are copied as they are. Its `Shared` members are unused.
  Pod pod;
  Labels labels;
  Owner owner;
  Membership membership;
  /// Without the extended resources, which come from the containers.
  PodDevices devices;
  std::string scheduler_name;
  Unscheduled unscheduled;
  /// Without images and host ports, which come from the containers.
  Constraints constraints;
  std::vector<Container> containers;
  std::vector<Container> init_containers;
  ResourceRequirements pod_resources;
  std::optional<Grant> granted;
  ResourceList overhead;
  bool resize_infeasible = false;
  bool host_network = false;
  std::optional<std::int32_t> priority;
  std::string priority_class;
  std::string preemption_policy;
  std::string runtime_class;
  /// The annotation `troupe/run-time`. It is no part of a Pod, so that the scheduler cannot read it.
  std::string run_time;
};

/// The pod's requests as its containers add up, with no pod-level requests or overhead.
ResourceList container_requests(const PodSpec& spec);

Demand demand_of(const PodSpec& spec, std::int32_t kubernetes_version = default_kubernetes_version);

/// From this version on, a pod that is being resized has the largest of its containers' sums, not the sum of the
/// largest.
inline constexpr std::int32_t largest_of_sums_from = 37;

/// Makes compact pods that share their equal parts.
class PodCompactor {
 public:
  std::int32_t kubernetes_version = default_kubernetes_version;

  Pod operator()(PodSpec spec);

 private:
  Interner<Labels> labels_;
  Interner<Owner> owners_;
  Interner<Membership> memberships_;
  Interner<std::string> scheduler_names_;
  Interner<Demand> demands_;
  Interner<PodDevices> devices_;
  Interner<Constraints> constraints_;
  Interner<Unscheduled> conditions_;
};

}  // namespace troupe

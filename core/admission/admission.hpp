#pragma once

#include <map>

#include "core/model/pod_spec.hpp"

namespace troupe {

struct PriorityClass {
  std::int32_t value = 0;
  std::string preemption_policy = "PreemptLowerPriority";
  bool global_default = false;
};

/// One item of type Container in a LimitRange.
struct ContainerLimits {
  ResourceList min;
  ResourceList max;
  ResourceList default_limits;
  ResourceList default_requests;
};

struct RuntimeClass {
  ResourceList overhead;
  Labels node_selector;
  std::vector<Toleration> tolerations;
};

/// The objects that the API server consults when it creates a pod.
struct AdmissionRules {
  std::map<std::string, PriorityClass> priority_classes{{"system-cluster-critical", {2'000'000'000}},
                                                        {"system-node-critical", {2'000'001'000}}};
  /// By namespace.
  std::map<std::string, std::vector<ContainerLimits>> limits;
  std::map<std::string, RuntimeClass> runtime_classes;
};

void add_default_tolerations(std::vector<Toleration>& tolerations);

/// Defaults and validates a new pod as the API server does. Throws FieldError, with a path from the pod, to reject.
void admit(PodSpec& spec, const AdmissionRules& rules);

}  // namespace troupe

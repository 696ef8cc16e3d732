#pragma once

#include "core/model/pod.hpp"

namespace troupe {

/// A workload as its user knows it, within the pod's namespace.
struct JobName {
  /// In lower case, as kubectl takes it.
  std::string kind;
  std::string name;

  auto operator<=>(const JobName&) const = default;
};

/// The outermost object that the pod's labels and owner show: a Deployment rather than its ReplicaSet, a JobSet rather
/// than its Job. Failing that it is the pod's PodGroup, or the pod.
JobName job_of(const Pod& pod);
/// Whether the pod is of that object, at any level.
bool is_of_job(const Pod& pod, const JobName& job);

}  // namespace troupe

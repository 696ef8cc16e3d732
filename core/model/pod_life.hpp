#pragma once

#include "core/model/pod.hpp"

// What the API server, the kubelet and a pod's controller do to it. A forecast and a replay must agree on that.
namespace troupe {

inline Pod as_bound(Pod pod, std::string node, WallTime now, bool backfills) {
  pod.node = std::move(node);
  pod.bound = now;
  pod.backfilled |= backfills;
  pod.unscheduled = {};
  pod.has_queue_gate = false;
  return pod;
}

inline Pod as_running(Pod pod, WallTime now) {
  pod.started = now;
  if (pod.membership->names_a_group()) pod.phase = PodPhase::running;
  return pod;
}

inline Pod as_succeeded(Pod pod) {
  pod.finished = true;
  pod.phase = PodPhase::succeeded;
  return pod;
}

inline Pod as_evicting(Pod pod) {
  pod.terminating = true;
  pod.preempted = true;
  return pod;
}

/// Whether something creates another in its place once it has been evicted.
inline bool is_replaced(const Pod& pod) {
  return !pod.is_placeholder && (!pod.owner->kind.empty() || pod.membership->names_a_group());
}

/// A DaemonSet's pod, or a static one.
inline bool belongs_to_its_node(const Pod& pod) { return pod.owner->kind == "DaemonSet" || pod.owner->kind == "Node"; }

/// With no node and no status.
inline Pod as_submitted(const Pod& pod, std::string uid, WallTime created) {
  return {.uid = std::move(uid),
          .ns = pod.ns,
          .name = pod.name,
          .labels = pod.labels,
          .owner = pod.owner,
          .created = created,
          .scheduler_name = pod.scheduler_name,
          .demand = pod.demand,
          .constraints = pod.constraints,
          .priority = pod.priority,
          .grace_seconds = pod.grace_seconds,
          .never_preempts = pod.never_preempts,
          .gated = pod.gated,
          .membership = pod.membership,
          .devices = pod.devices};
}

}  // namespace troupe

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace troupe {

/// One entry of a ReplicaSchedulingPreference's `spec.clusters`.
struct MemberPreference {
  std::int64_t weight = 0;
  std::int64_t min = 0;
  std::optional<std::int64_t> max;
};

struct Preference {
  /// NAMESPACE/NAME.
  std::string key;
  std::int64_t total = 0;
  bool rebalances = false;
  bool intersects = false;
  /// By cluster name or `*`. If empty, all clusters have the same weight.
  std::map<std::string, MemberPreference> members;
};

/// A member cluster that may get replicas.
struct MemberReplicas {
  std::string name;
  /// Ready replicas.
  std::int64_t current = 0;
  /// How many replicas the cluster has room for. Absent if unknown.
  std::optional<std::int64_t> capacity;
};

struct ReplicaPlan {
  /// By cluster name, zeros included.
  std::map<std::string, std::int64_t> replicas;
  /// Extra replicas left pending in a cluster beyond its capacity, in case room appears. No zeros.
  std::map<std::string, std::int64_t> overflow;
};

/// Splits the replicas exactly as KubeFed's planner does. No input may be negative.
ReplicaPlan plan_replicas(const Preference& preference, const std::vector<MemberReplicas>& contenders);

}  // namespace troupe

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace troupe {

/// What a ReplicaSchedulingPreference says of one member.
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
  /// By name or `*`. Empty gives all the same weight.
  std::map<std::string, MemberPreference> members;
};

/// A member that may get replicas.
struct Contender {
  std::string name;
  /// Its replicas that are ready.
  std::int64_t current = 0;
  /// Absent if no bound is known.
  std::optional<std::int64_t> capacity;
};

struct ReplicaPlan {
  /// For every contender.
  std::map<std::string, std::int64_t> replicas;
  /// What waits in a member beyond its capacity, in case room appears. Only counts above zero.
  std::map<std::string, std::int64_t> overflow;
};

/// KubeFed's split, to the replica. No number may be negative.
ReplicaPlan plan_replicas(const Preference& preference, const std::vector<Contender>& contenders);

}  // namespace troupe

#pragma once

#include "core/model/pod.hpp"
#include "core/model/pod_set.hpp"
#include "core/model/queues.hpp"

namespace troupe {

inline constexpr Duration default_max_wait = 5min;
inline constexpr Duration default_wait_for_release = 30min;

/// A PodGroup, or the pods that say that they are one gang.
struct GroupName {
  Shared<Dialect> dialect;
  std::string ns;
  std::string name;

  std::string key() const { return cat(dialect->name, "/", ns, "/", name); }
  bool operator==(const GroupName&) const = default;
};

struct WorkloadSpec {
  PodSet root;
  /// By role, how many of the minimum must have it.
  FlatMap<std::int32_t> roles;
  Amounts min_resources;
  std::string queue{default_queue};
  /// As in Membership.
  bool is_queue_optional = false;
  /// With no `priority`, and this unset or not found, the gang has the priority of its highest member.
  std::string priority_class;
  std::optional<std::int32_t> priority;
  bool never_preempts = false;
  /// From this priority up it is never evicted.
  std::optional<std::int32_t> protected_from;
  /// It is a part of the gang of that PodGroup in its namespace, if that has a name.
  GroupName parent;
  /// As in DeclaredGang.
  std::vector<std::string> bundle;
  /// How long the gang may be pending before it is overdue, and run below its minimum before it may be released.
  std::optional<Duration> max_wait;
  std::optional<Duration> time_limit;
  Protection protection;
  /// Set on a placeholder for an object that could not be decoded.
  bool unreadable = false;
  /// Why one of its annotations cannot be read, or empty.
  std::string unreadable_mark;
  /// The fields with a hard constraint that troupe lacks, or empty.
  std::string unsupported;

  bool operator==(const WorkloadSpec&) const = default;
};

struct GroupCondition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
  std::string transition_time;
  std::string transition_id;
  std::int64_t observed_generation = 0;
  std::string node_pool;

  bool operator==(const GroupCondition&) const = default;
};

struct GroupStatus {
  /// As this PodGroup API spells it, like the conditions.
  std::string phase;
  std::int32_t running = 0;
  std::int32_t succeeded = 0;
  std::int32_t failed = 0;
  std::vector<GroupCondition> conditions;
  /// Members that have been bound. Only some APIs have it.
  std::int32_t scheduled = 0;
  /// Derived from the fields above, with the same meaning for every PodGroup API.
  bool admitted = false;
  bool completed = false;

  bool operator==(const GroupStatus&) const = default;
};

/// The object that defines a gang, in any dialect.
struct PodGroup {
  std::string ns;
  std::string name;
  std::string uid;
  /// `resourceVersion`.
  std::int64_t version = 0;
  WallTime created;
  Shared<Dialect> dialect;
  WorkloadSpec spec;
  GroupStatus status;
  std::vector<Flaw> flaws;

  bool operator==(const PodGroup&) const = default;
};

/// How a gang is doing, for its dialect to put into a status.
struct GangState {
  enum class Lack : std::uint8_t { members, roles, resources };

  GangPhase phase = GangPhase::pending;
  std::int32_t members = 0;
  std::int32_t running = 0;
  std::int32_t succeeded = 0;
  std::int32_t failed = 0;
  /// How many more pods must be placed for its minimum.
  std::int64_t unplaced = 0;
  Lack lack = Lack::resources;
  std::int32_t placed = 0;
  /// It is being evicted whole.
  bool is_preempted = false;
  /// Why it waits. Empty if it does not, or has not been tried yet.
  std::string detail;
};

/// The status that a PodGroup should have. The date goes on the conditions that change.
using GroupStatusRule = GroupStatus (*)(const PodGroup&, const GangState&, WallTime);

}  // namespace troupe

#pragma once

#include <array>
#include <optional>

#include "core/model/fields.hpp"
#include "core/model/kind.hpp"
#include "core/model/resources.hpp"
#include "core/model/time.hpp"

namespace troupe {

// Volcano's objects, the scheduler-plugins PodGroup, and what they refer to.

inline constexpr std::string_view root_queue = "root";
inline constexpr std::string_view default_queue = "default";

namespace annotation {
inline constexpr std::string_view closed_by_parent = "volcano.sh/closed-by-parent";
inline constexpr std::string_view queue_name = "scheduling.volcano.sh/queue-name";
inline constexpr std::string_view group_min_member = "scheduling.volcano.sh/group-min-member";
}  // namespace annotation

/// A PriorityClass.
struct PriorityLevel {
  std::string name;
  std::int32_t value = 0;
  bool is_default = false;

  bool operator==(const PriorityLevel&) const = default;
};

/// A Queue whose state is unset counts as open.
enum class QueueState : std::uint8_t { unset, open, closing, closed, unknown };
inline constexpr std::array<std::string_view, 5> queue_state_names{"", "Open", "Closing", "Closed", "Unknown"};

inline std::string_view name_of(QueueState state) { return queue_state_names.at(static_cast<std::size_t>(state)); }
inline bool is_open(QueueState state) { return state == QueueState::unset || state == QueueState::open; }
inline bool is_shut(QueueState state) { return state == QueueState::closing || state == QueueState::closed; }

enum class GangPhase : std::uint8_t { pending, inqueue, running, unknown, completed };
inline constexpr std::array<std::string_view, 5> gang_phase_names{"Pending", "Inqueue", "Running", "Unknown",
                                                                  "Completed"};
/// The fields of a Queue's status that count the PodGroups in each phase.
inline constexpr std::array<std::string_view, 5> gang_phase_fields{"pending", "inqueue", "running", "unknown",
                                                                   "completed"};

inline std::string_view name_of(GangPhase phase) { return gang_phase_names.at(static_cast<std::size_t>(phase)); }

struct QueueSpec {
  std::string parent{root_queue};
  std::int32_t weight = 1;
  std::int32_t priority = 0;
  bool reclaimable = true;
  Amounts capability;
  Amounts deserved;
  Amounts guarantee;
  /// It stands in for an object that could not be read.
  bool unreadable = false;

  bool operator==(const QueueSpec&) const = default;
};

struct QueueTotals {
  /// By GangPhase.
  std::vector<std::int32_t> groups = std::vector<std::int32_t>(gang_phase_names.size());
  /// Only amounts above zero.
  Amounts allocated;

  bool operator==(const QueueTotals&) const = default;
};

struct Queue {
  std::string name;
  std::string uid;
  /// `resourceVersion`.
  std::int64_t version = 0;
  WallTime created;
  QueueSpec spec;
  bool closed_by_parent = false;
  QueueState state = QueueState::unset;
  QueueTotals usage;

  bool operator==(const Queue&) const = default;
};

inline constexpr Duration default_max_wait = 5min;

struct GroupSpec {
  std::int32_t min_member = 1;
  /// Empty if their sum is above `min_member`.
  FlatMap<std::int32_t> min_roles;
  Amounts min_resources;
  std::string queue{default_queue};
  std::string priority_class;
  /// How long until it is overdue.
  Duration max_wait = default_max_wait;
  /// It stands in for an object that could not be read.
  bool unreadable = false;
  /// The fields with a hard constraint that troupe lacks, or empty.
  std::string unsupported;

  bool operator==(const GroupSpec&) const = default;
};

struct GroupCondition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
  std::string transition_time;
  std::string transition_id;

  bool operator==(const GroupCondition&) const = default;
};

struct GroupStatus {
  std::string phase;
  std::int32_t running = 0;
  std::int32_t succeeded = 0;
  std::int32_t failed = 0;
  std::vector<GroupCondition> conditions;

  bool operator==(const GroupStatus&) const = default;
};

/// Something in an object that earns it a Warning.
struct Flaw {
  /// The field is valid, and troupe lacks the feature.
  bool unsupported = false;
  std::string message;

  bool operator==(const Flaw&) const = default;
};

struct Group {
  WallTime created;
  GroupSpec spec;
  GroupStatus status;
  std::vector<Flaw> flaws;

  /// Whether its status says that a run has ended. The last two phases are scheduler-plugins', and outlast a new run.
  bool has_completed() const {
    if (status.phase == name_of(GangPhase::completed)) return true;
    return (status.phase == "Finished" || status.phase == "Failed") && status.running == 0 &&
           std::int64_t{status.succeeded} + status.failed >= spec.min_member;
  }

  bool operator==(const Group&) const = default;
};

template <Kind>
struct GroupObject {
  std::string ns;
  std::string name;
  std::string uid;
  /// `resourceVersion`.
  std::int64_t version = 0;
  Group group;

  bool operator==(const GroupObject&) const = default;
};

/// Volcano's.
using PodGroup = GroupObject<Kind::pod_group>;
/// The PodGroup of scheduler-plugins.
using CoGroup = GroupObject<Kind::co_group>;

struct Command {
  std::string ns;
  std::string name;
  std::string uid;
  std::int64_t version = 0;
  WallTime created;
  std::string action;
  /// Empty if it is not for a Queue, or is being deleted.
  std::string queue;

  bool operator==(const Command&) const = default;
};

}  // namespace troupe

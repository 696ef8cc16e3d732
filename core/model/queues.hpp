#pragma once

#include <array>
#include <optional>

#include "core/model/fields.hpp"
#include "core/model/kind.hpp"
#include "core/model/resources.hpp"
#include "core/model/time.hpp"

namespace troupe {

// Volcano's Queue and Command, and what they refer to.

inline constexpr std::string_view root_queue = "root";
inline constexpr std::string_view default_queue = "default";
inline constexpr std::string_view node_group_label = "volcano.sh/nodegroup-name";
/// How many levels a tree of Queues or of quotas may have below its root.
inline constexpr std::size_t most_tree_depth = 64;

namespace annotation {
inline constexpr std::string_view closed_by_parent = "volcano.sh/closed-by-parent";
inline constexpr std::string_view queue_name = "scheduling.volcano.sh/queue-name";
inline constexpr std::string_view group_min_member = "scheduling.volcano.sh/group-min-member";
inline constexpr std::string_view queue_gate = "scheduling.volcano.sh/queue-allocation-gate";
inline constexpr std::string_view namespaces = "troupe/namespaces";
inline constexpr std::string_view time_limit = "troupe/time-limit";
inline constexpr std::string_view order = "troupe/order";
inline constexpr std::string_view usage_half_life = "troupe/usage-half-life";
inline constexpr std::string_view decayed_use = "troupe/decayed-use";
inline constexpr std::string_view kubernetes_version = "troupe/kubernetes-version";
inline constexpr std::string_view backfilled = "troupe/backfilled";
}  // namespace annotation

/// A problem in an object that is reported as a Warning event.
struct Flaw {
  enum class Sort : std::uint8_t { invalid, unsupported, unknown_queue };

  Sort sort = Sort::invalid;
  std::string message;

  bool operator==(const Flaw&) const = default;
};

/// A PriorityClass.
struct PriorityLevel {
  std::string name;
  std::int32_t value = 0;
  bool never_preempts = false;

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

/// Values of `node_group_label`.
struct NodeGroups {
  std::vector<std::string> required;
  std::vector<std::string> preferred;

  bool operator==(const NodeGroups&) const = default;
};

struct QueueSpec {
  std::string parent{root_queue};
  std::int32_t weight = 1;
  std::int32_t priority = 0;
  bool reclaimable = true;
  Amounts capability;
  Amounts deserved;
  Amounts guarantee;
  NodeGroups affinity;
  NodeGroups anti_affinity;
  /// The only namespaces whose workloads it takes.
  std::optional<std::vector<std::string>> namespaces;
  Duration cooldown{};
  /// The default for its workloads and its descendants'.
  std::optional<Duration> max_wait;
  /// The default for its own workloads.
  std::optional<Duration> time_limit;
  bool is_shortest_first = false;
  /// If set, its children are ordered by their decayed use.
  std::optional<Duration> usage_half_life;
  /// Set on a placeholder for an object that could not be decoded.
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

/// A Queue's use, averaged with more weight on the recent past. It tells the average at any later time, for as long as
/// the use stays the same, so it need not be written at rest.
struct DecayedUse {
  WallTime at;
  FlatMap<double> average;
  /// The use since `at`.
  FlatMap<double> current;

  bool operator==(const DecayedUse&) const = default;
};

struct Queue {
  std::string name;
  std::string uid;
  /// `resourceVersion`.
  std::int64_t version = 0;
  WallTime created;
  QueueSpec spec;
  std::vector<Flaw> flaws;
  bool closed_by_parent = false;
  DecayedUse decayed_use;
  QueueState state = QueueState::unset;
  QueueTotals usage;

  bool operator==(const Queue&) const = default;
};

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

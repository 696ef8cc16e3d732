#pragma once

#include "core/explain/forecast.hpp"
#include "core/model/job_name.hpp"
#include "core/placement/profile.hpp"

// The cluster as people list it. A view is a copy that never changes, so any thread may search and sort it.

namespace troupe {

enum class RunState : std::uint8_t { waiting, partial, running, leaving, finished };
inline constexpr std::array<std::string_view, 5> run_state_names{"waiting", "partial", "running", "leaving",
                                                                 "finished"};

enum class NodeState : std::uint8_t { ready, cordoned, tainted, not_ready };
inline constexpr std::array<std::string_view, 4> node_state_names{"ready", "cordoned", "tainted", "notReady"};

/// GPUs are in thousandths throughout.
struct PodRow {
  Shared<Pod> pod;
  RunState state = RunState::waiting;
  /// Also for one that is only assumed there.
  std::string node;
  std::int64_t gpus = 0;
  std::vector<Shared<Allocation>> allocations;
};

struct JobRow {
  std::string ns;
  JobName name;
  RunState state = RunState::finished;
  std::string queue;
  std::string quota;
  std::int32_t priority = std::numeric_limits<std::int32_t>::min();
  std::int32_t min_member = 0;
  WallTime created = WallTime::max();
  WallTime started = WallTime::max();
  std::int64_t waiting = 0;
  std::int64_t running = 0;
  std::int64_t gpus = 0;
  std::int64_t gpus_waiting = 0;
  /// Why the member that speaks for it waits.
  Shared<Unscheduled> why;
  std::optional<StartEstimate> start;
  /// Empty for a PodGroup that has no pods yet.
  std::vector<PodRow> pods;
};

struct NodeRow {
  Shared<Node> node;
  NodeState state = NodeState::ready;
  std::string rack;
  std::string model;
  /// For each GPU, what is free of it.
  std::vector<std::int16_t> gpus_free;
  std::int64_t gpus = 0;
  std::int64_t free_gpus = 0;
  std::int64_t cpu_used = 0;
  std::int64_t memory_used = 0;
  std::size_t pods = 0;

  bool takes_pods() const { return state == NodeState::ready || state == NodeState::tainted; }
};

/// A Queue or a quota.
struct ShareRow {
  std::string name;
  std::string ns;
  std::string parent;
  int depth = 0;
  std::string_view state;
  Amounts used;
  Amounts demand;
  Amounts share;
  Amounts limit;
};

struct ClusterView {
  WallTime at;
  bool is_dry_run = false;
  /// Those that wait come first, by priority and age.
  std::vector<JobRow> jobs;
  /// By rack and name.
  std::vector<NodeRow> nodes;
  /// Depth first, by name.
  std::vector<ShareRow> queues;
  std::vector<ShareRow> quotas;
  absl::flat_hash_set<std::string> namespaces;

  static ClusterView of(const Ledger& ledger, const Profiles& profiles, const Forecast& forecast, WallTime now);
};

/// The GPUs among a pod's charges.
std::int64_t gpus_in(const Amounts& charged);
/// Of those pods, which must not be none.
JobRow job_row_of(const Ledger& ledger, JobName name, std::span<const PodRecord* const> pods, const Forecast& forecast);
/// For a PodGroup that has no pods.
JobRow job_row_of(const Ledger& ledger, const Gang& gang);
/// The member that best explains why the job waits, or else one that runs.
const PodRecord& speaker_of(std::span<const PodRecord* const> pods);
/// Of the Namespace objects, the pods and the quotas.
absl::flat_hash_set<std::string> namespaces_in(const Ledger& ledger);

// In node_rows.cpp.
std::vector<NodeRow> node_rows_of(const Ledger& ledger);

}  // namespace troupe

#pragma once

#include <functional>

#include "core/placement/decision.hpp"
#include "core/placement/diagnosis.hpp"
#include "core/placement/queueing_hint.hpp"
#include "core/placement/ranking.hpp"
#include "core/placement/score_bounds.hpp"

namespace troupe {

struct EngineOptions {
  ScanKernel kernel = fastest_kernel();
  /// Times the stages for the metrics. No decision depends on it.
  std::function<Instant()> clock = [] { return Instant{}; };
};

/// As kube-scheduler's PostFilter: it runs for a pod that fits nowhere, and may add victims to the decision.
using PostFilter = void (*)(Ledger&, const Profile&, const CycleState&, const Diagnosis&, Decision&);

/// Chooses a node for one pod: the first, in the table's order, of those with the top total.
class Engine {
 public:
  /// Whether extenders are asked as well as plugins.
  enum class Effort : std::uint8_t { plugins, extenders };

  /// The ledger must outlive the engine, whose caches follow it. It is left as it was found.
  explicit Engine(Ledger& ledger, EngineOptions options = {}) : ledger_{ledger}, options_{std::move(options)} {}

  /// `state` must be of this engine's ledger.
  Decision decide(const Profile& profile, const CycleState& state, Effort effort, PostFilter post_filter = nullptr);

  /// Has that order begin at this part of the table, from 0 to 1.
  void choose_first_at(double part) { first_choice_ = part; }

 private:
  /// Replicas that fail one after the other share the work and the message.
  struct LastFailure {
    std::uint64_t version = 0;
    Effort effort{};
    PostFilter post_filter = nullptr;
    PodSignature signature;
    Decision decision;
  };

  std::optional<NodeId> choose(const Profile& profile, const CycleState& state, Decision& decision);
  /// Fills `totals_`, or leaves it empty if none of them tells the nodes apart.
  void add_up(std::span<const Profile::Stage* const> scorers, const CycleState& state, const NodeSet& feasible);
  std::optional<NodeId> best_of(const NodeSet& feasible, const Ranking& ranking, NodeId start) const;
  void diagnose(const Profile& profile, const CycleState& state, PostFilter post_filter, Decision& decision);

  Ledger& ledger_;
  EngineOptions options_;
  double first_choice_ = 0;
  RankingCache rankings_;
  ScoreBounds bounds_;
  std::optional<LastFailure> last_failure_;
  Scores scores_;
  std::vector<std::int64_t> totals_;
};

}  // namespace troupe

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

/// Chooses a node for one pod: the highest total score, with ties going to the first in the node table.
class Engine {
 public:
  enum class Effort : std::uint8_t {
    /// Takes the last node that fits, whatever the scores.
    any,
    /// Does not work out why a pod fits nowhere.
    fit,
    plugins,
    /// Extenders are asked too.
    extenders,
  };

  /// The ledger must outlive the engine, whose caches follow it.
  explicit Engine(const Ledger& ledger, EngineOptions options = {}) : ledger_{ledger}, options_{std::move(options)} {}

  /// `state` must be of this engine's ledger.
  Decision decide(const Profile& profile, const CycleState& state, Effort effort);
  /// The profile's total scores. They last until the engine is next used.
  struct Totals {
    const Ranking* ranking;
    /// From the plugins that look beyond a node's resources. Empty if those score all nodes alike.
    std::span<const std::int64_t> others;

    std::int64_t of(NodeId node) const { return ranking->total(node) + (others.empty() ? 0 : others[node]); }
  };

  /// For those of the nodes that pass the filters in `plan`.
  Totals totals(const Profile& profile, const CycleState& state, NodeSet nodes, ScanPlan plan);

  /// Quick if a pod like this one has just failed.
  const Diagnosis& diagnose(const Profile& profile, const CycleState& state);

  /// Where in the table, from 0 to 1, to start looking among nodes with equal totals.
  void choose_first_at(double part) { first_choice_ = part; }

 private:
  /// Lets identical pods that fail in a row reuse one diagnosis and message.
  struct LastFailure {
    std::uint64_t version = 0;
    std::optional<PodSignature> signature;
    Diagnosis diagnosis;
    Decision decision;
  };

  std::optional<NodeId> choose(const Profile& profile, const CycleState& state, Effort effort, Decision& decision);
  /// Returns the scorers that cannot join the plan.
  static std::vector<const Profile::Stage*> plan_scores(const Profile& profile, const CycleState& state,
                                                        ScanPlan& plan);
  Ranking& ranking_for(const Profile& profile, const CycleState& state);
  /// Fills `totals_`, or leaves it empty if every scorer gives all nodes the same score.
  void add_up(const Profile& profile, std::span<const Profile::Stage* const> scorers, const CycleState& state,
              const NodeSet& feasible);
  std::optional<NodeId> best_of(const NodeSet& feasible, const Ranking& ranking, NodeId start) const;
  bool failed_last(const Profile& profile, const CycleState& state) const;

  const Ledger& ledger_;
  EngineOptions options_;
  double first_choice_ = 0;
  RankingCache rankings_;
  /// What the rankings are for: the version of Kubernetes, and whether there are accelerators.
  std::pair<std::int32_t, bool> basis_;
  ScoreBounds bounds_;
  LastFailure last_failure_;
  Scores scores_;
  std::vector<std::int64_t> totals_;
};

}  // namespace troupe

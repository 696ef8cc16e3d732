#pragma once

#include <functional>

#include "core/placement/decision.hpp"
#include "core/placement/ranking.hpp"
#include "core/placement/wake_up.hpp"

namespace troupe {

struct EngineOptions {
  ScanKernel kernel = fastest_kernel();
  /// Times the stages for the metrics. No decision depends on it.
  std::function<Instant()> clock = [] { return Instant{}; };
};

/// Chooses a node for one pod: the first, in the table's order, of those with the top total.
class Engine {
 public:
  /// What to do for a pod that fits nowhere.
  enum class Recourse : std::uint8_t { none, preempt };

  /// The ledger must outlive the engine, whose caches follow it. It is left as it was found.
  explicit Engine(Ledger& ledger, EngineOptions options = {}) : ledger_{ledger}, options_{std::move(options)} {}

  Decision decide(const Profile& profile, const Pod& pod, Recourse recourse = Recourse::preempt,
                  const Advice* advice = nullptr);

 private:
  /// Replicas that fail one after the other share the work and the message.
  struct LastFailure {
    std::uint64_t version = 0;
    Recourse recourse{};
    Likeness likeness;
    Decision decision;
  };

  std::optional<NodeId> choose(const Profile& profile, const Subject& subject, Decision& decision);
  std::optional<NodeId> best_of(const NodeSet& feasible, const Ranking& ranking, const Subject& subject,
                                std::span<const Profile::Stage* const> scorers);
  void account_for_failure(const Profile& profile, const Subject& subject, Recourse recourse, Decision& decision);

  Ledger& ledger_;
  EngineOptions options_;
  RankingCache rankings_;
  std::optional<LastFailure> last_failure_;
  Scores scores_;
  std::vector<std::int64_t> totals_;
};

}  // namespace troupe

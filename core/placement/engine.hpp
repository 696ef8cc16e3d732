#pragma once

#include <functional>

#include "core/placement/decision.hpp"
#include "core/placement/profile.hpp"
#include "core/placement/ranking.hpp"

namespace troupe {

struct EngineOptions {
  ScanKernel kernel = fastest_kernel();
  /// Times the stages for the metrics. No decision depends on it.
  std::function<Instant()> clock = [] { return Instant{}; };
};

/// Chooses a node for one pod: the first, in the table's order, of those with the top total.
class Engine {
 public:
  /// The ledger must outlive the engine, whose caches follow it.
  explicit Engine(const Ledger& ledger, EngineOptions options = {}) : ledger_{ledger}, options_{std::move(options)} {}

  Decision decide(const Profile& profile, const Pod& pod);

 private:
  /// Replicas that fail one after the other share the work and the message.
  struct LastFailure {
    const Profile* profile = nullptr;
    Shared<Demand> demand;
    Shared<Constraints> constraints;
    std::uint64_t version = 0;
    Shared<std::string> message;
    PluginSet rejecters = 0;
  };

  std::optional<NodeId> best_of(const NodeSet& feasible, const Ranking& ranking, const Subject& subject,
                                std::span<const Profile::Stage* const> scorers);

  const Ledger& ledger_;
  EngineOptions options_;
  RankingCache rankings_;
  LastFailure last_failure_;
  Scores scores_;
  std::vector<std::int64_t> totals_;
};

}  // namespace troupe

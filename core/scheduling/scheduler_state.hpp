#pragma once

#include "core/scheduling/queue_planner.hpp"

namespace troupe {

/// A scheduler's answer to one batch.
struct BatchResult {
  /// In the order in which they were made, each seeing those before it. There is one for every unit.
  std::vector<Proposal> proposals;
  CycleResult cycle;
};

/// A pod scheduler's whole state: a replica of the ledger, and the engine that works on it.
class SchedulerState {
 public:
  SchedulerState(Shared<SchedulerConfig> config, EngineOptions options)
      : profiles_{std::move(config)}, engine_{ledger_, std::move(options)} {}

  /// Another scheduler has the cycles from now on.
  void leave_queues() { planner_.reset(); }
  void follow(const LogSpan& span);
  Sequence sequence() const { return ledger_.sequence(); }

  /// The replica ends as it began: what the binder accepts comes back through the log.
  BatchResult propose(std::span<const Unit> units, const Cycle* cycle, bool with_explanations, double first_choice = 0);

 private:
  QueuePlanner& planner_for(const Cycle& cycle);
  Proposal propose(const CycleState& state, Ledger::Transaction& transaction, bool with_explanations);

  Profiles profiles_;
  Ledger ledger_{profiles_.rules()};
  Engine engine_;
  /// From its first turn on.
  std::optional<QueuePlanner> planner_;
};

}  // namespace troupe

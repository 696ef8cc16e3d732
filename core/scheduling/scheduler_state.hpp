#pragma once

#include "core/scheduling/queue_scheduler.hpp"

namespace troupe {

/// A scheduler's answer to one batch.
struct BatchResult {
  /// In the order in which they were made, each seeing those before it. There is one for every unit.
  std::vector<Proposal> proposals;
  CycleResult cycle;
};

/// A pod scheduler's whole state: a replica of the ledger, and the planner that works on it.
class SchedulerState {
 public:
  SchedulerState(Shared<SchedulerConfig> config, EngineOptions options)
      : profiles_{std::move(config)}, planner_{ledger_, profiles_, std::move(options)} {}

  /// Another scheduler now plans the Queues.
  void leave_queues() { queues_.reset(); }
  Changes follow(const LogSpan& span);
  const Ledger& ledger() const { return ledger_; }
  Sequence sequence() const { return ledger_.sequence(); }

  /// Leaves the replica unchanged: what the binder accepts comes back through the log.
  BatchResult propose(std::span<const Unit> units, const Cycle* cycle, bool with_explanations, double first_choice = 0);

 private:
  QueueScheduler& queues_for(const Cycle& cycle);
  Proposal propose(Transaction& transaction, const Request& request, const AttemptOptions& options);

  Profiles profiles_;
  Ledger ledger_{profiles_.rules()};
  Planner planner_;
  /// Created on this scheduler's first cycle.
  std::optional<QueueScheduler> queues_;
};

}  // namespace troupe

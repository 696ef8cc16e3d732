#pragma once

#include "core/dispatch/unit.hpp"
#include "core/placement/engine.hpp"

namespace troupe {

/// A pod scheduler's whole state: a replica of the ledger, and the engine that works on it.
class Proposer {
 public:
  Proposer(Shared<SchedulerConfig> config, EngineOptions options)
      : profiles_{std::move(config)}, engine_{ledger_, std::move(options)} {}

  void follow(const LogSpan& span) { ledger_.apply(span); }
  Sequence sequence() const { return ledger_.sequence(); }

  /// One proposal a unit, in order, each seeing those before it. The replica ends as it began: what the binder
  /// accepts comes back through the log.
  std::vector<Proposal> propose(std::span<const Unit> units, bool with_explanations);

 private:
  Proposal propose(const Unit& unit, Ledger::Trial& trial, bool with_explanations);

  Ledger ledger_;
  Profiles profiles_;
  Engine engine_;
};

}  // namespace troupe

#pragma once

#include "core/placement/engine.hpp"

namespace troupe {

/// The pods that a gang would place next, as their requests.
struct Step {
  const Gang* gang = nullptr;
  Load load;
  /// The part of it that is not yet counted as the queue's use.
  Load unnominated;
  /// One pod's requests for each set of resources that its pods request.
  std::vector<Load> shapes;
  bool has_nominees = false;

  /// `members` are those to choose from, in order. For a gang that has its minimum, the first is the step.
  static Step of(const Ledger& ledger, const Gang& gang, std::span<const Pod* const> members);

  bool is_within_share(const QueueNode& queue) const;
  /// Of two steps under different children of one queue, the lower goes first. `level` is that child.
  using Rank = std::tuple<bool, std::int64_t, Fraction, WallTime, std::string_view>;
  Rank rank_at(const QueueNode& level) const;
  bool goes_before(const Step& other, const Load& total) const;
};

/// Whether a pod in no queue goes before the gang.
inline bool outranks(const Pod& pod, const Gang& gang) {
  return !gang.is_broken() &&
         (pod.priority > gang.priority() || (pod.priority == gang.priority() && pod.created < gang.created));
}

/// What came of trying a step.
struct StepAttempt {
  /// For the members that were tried, in that order.
  std::vector<Decision> decisions;
  bool has_nodes = false;
  Excess excess;

  bool succeeded() const { return has_nodes && !excess.any(); }
};

/// Places steps in a trial.
class StepPlacer {
 public:
  /// What a real attempt has, and a dry run lacks.
  struct Earnest {
    std::span<const Advice> advice;
    bool explain = false;
  };

  /// The references must outlive the placer.
  StepPlacer(Ledger& ledger, const Profiles& profiles, Engine& engine)
      : ledger_{ledger}, profiles_{profiles}, engine_{engine} {}

  /// Tries the members in turn, each seeing those before it, and leaves them placed. Their own nominations are dropped
  /// first. It stops at a question or an error. A dry run asks no extender, and stops once it cannot succeed.
  StepAttempt place(Ledger::Trial& trial, const Gang& gang, std::span<const Pod* const> members,
                    const Earnest* earnest);

  /// A dry run that is undone.
  StepAttempt rehearse(Ledger::Trial& trial, const Gang& gang, std::span<const Pod* const> members);

 private:
  Ledger& ledger_;
  const Profiles& profiles_;
  Engine& engine_;
};

/// Of a scheduler-plugins gang about to start: the resources of its `minResources` that the cluster has not free.
Excess missing_in_cluster(const QueueTree& tree, const Gang& gang);

}  // namespace troupe

#pragma once

#include "core/placement/engine.hpp"

namespace troupe {

/// The pods that a gang would place next, as their requests.
struct Request {
  const Gang* gang = nullptr;
  Resources resources;
  /// The part of it that is not yet counted as the queue's use.
  Resources unnominated;
  /// One pod's requests for each set of resources that its pods request.
  std::vector<Resources> shapes;
  bool has_nominees = false;

  /// `members` are those to choose from, in order. For a gang that has its minimum, the first is the request.
  static Request of(const Ledger& ledger, const Gang& gang, std::span<const Pod* const> members);

  bool is_within_share(const QueueNode& queue) const;
  /// Of two requests under different children of one queue, the lower goes first. `level` is that child.
  using Rank = std::tuple<bool, std::int64_t, Fraction, WallTime, std::string_view>;
  Rank rank_at(const QueueNode& level) const;
  bool goes_before(const Request& other, const Resources& total) const;
};

/// Whether a pod in no queue goes before the gang.
inline bool outranks(const Pod& pod, const Gang& gang) {
  return !gang.is_broken() &&
         (pod.priority > gang.priority() || (pod.priority == gang.priority() && pod.created < gang.created));
}

/// What came of trying a request.
struct RequestAttempt {
  /// For the members that were tried, in that order.
  std::vector<Decision> decisions;
  bool has_nodes = false;
  Excess excess;

  bool succeeded() const { return has_nodes && !excess.any(); }
};

/// Places requests in a transaction.
class RequestPlacer {
 public:
  /// What a real attempt has, and a dry run lacks.
  struct AttemptOptions {
    std::span<const ExtenderResult> extender_results;
    bool explain = false;
  };

  /// The references must outlive the placer.
  RequestPlacer(Ledger& ledger, const Profiles& profiles, Engine& engine)
      : ledger_{ledger}, profiles_{profiles}, engine_{engine} {}

  /// Tries the members in turn, each seeing those before it, and leaves them placed. Their own nominations are dropped
  /// first. It stops at an extender request or an error. A dry run asks no extender, and stops once it cannot succeed.
  RequestAttempt place(Ledger::Transaction& transaction, const Gang& gang, std::span<const Pod* const> members,
                       const AttemptOptions* options);

  /// A dry run that is undone.
  RequestAttempt rehearse(Ledger::Transaction& transaction, const Gang& gang, std::span<const Pod* const> members);

 private:
  Ledger& ledger_;
  const Profiles& profiles_;
  Engine& engine_;
};

/// For a gang about to start, if its dialect asks: the resources of its `minResources` that the cluster has not free.
Excess missing_in_cluster(const QueueTree& tree, const Gang& gang);

}  // namespace troupe

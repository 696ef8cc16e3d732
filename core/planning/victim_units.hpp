#pragma once

#include <deque>

#include "core/placement/eviction_rights.hpp"
#include "core/planning/request.hpp"

namespace troupe {

/// Pods that are evicted together: one member that its gang can spare, or all that is left of a gang.
struct VictimUnit {
  /// Null for a pod in none.
  const Gang* gang = nullptr;
  std::vector<const Pod*> pods;
  bool whole = false;
  /// From another queue.
  bool reclaimed = false;
};

/// The units that a request may evict, in order: first by reclaim, then by preemption.
class VictimUnits {
 public:
  /// The request must outlive this, and the tree's shares must be up to date.
  VictimUnits(const Ledger& ledger, const Request& request, EvictionRights rights);

  /// Whether there may be any, judged without looking at a pod.
  bool may_be_any() const { return !donors_.empty() || preempts_; }

  /// The units that it has given so far must be removed.
  std::optional<VictimUnit> next();

 private:
  struct Donor {
    const QueueNode* queue;
    /// Of the ancestor that it shares with the request's queue.
    std::size_t common_depth;
    /// Made when it is first asked.
    std::optional<std::deque<VictimUnit>> units;
  };

  static std::deque<VictimUnit> units_of(const QueueNode& queue, std::int64_t below_priority);
  std::optional<VictimUnit> take_next(std::deque<VictimUnit>& units) const;
  bool may_reclaim(const Donor& donor, const VictimUnit& unit) const;

  const Ledger& ledger_;
  const Request& request_;
  std::vector<Donor> donors_;
  bool preempts_;
  std::optional<std::deque<VictimUnit>> lower_units_;
};

/// Whether the queue uses more than its fair share of anything.
inline bool is_over_share(const QueueNode& queue) { return queue.ratio() > Fraction{1, 1}; }

/// Whether others could reclaim from it.
inline bool is_donor(const QueueNode& queue) {
  return !queue.occupants.empty() && (queue.exists() || queue.name == default_queue) &&
         queue.object->spec.reclaimable && is_over_share(queue);
}

/// Whether the gang's queue runs gangs that its minimum may preempt.
inline bool has_lower_gangs(const Gang& gang) {
  return !gang.queue->priorities.empty() && gang.queue->priorities.begin()->first < gang.priority() && !gang.is_met();
}

}  // namespace troupe

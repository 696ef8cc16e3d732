#pragma once

#include "core/ledger/resources.hpp"

namespace troupe {

/// A limit of the queue tree or the quota tree that a request would pass.
struct OverLimit {
  enum class Check : std::uint8_t {
    /// A Queue's capability, or what the cluster has beyond other queues' guarantees.
    queue,
    /// The same limits, against the `minResources` of a PodGroup and of those admitted before it.
    admission,
    /// `minResources` against what is free in the cluster.
    free_resources,
    /// `minResources`, and what started gangs lack of theirs, against the limits of `queue`.
    min_resources,
    /// The runtime or max of the pod's quota, its min for non-preemptible pods, and an ancestor's limit.
    quota,
    quota_min,
    quota_ancestor,
  };

  Check check = Check::queue;
  Resources requested;
  /// The Queue whose capability is passed, or the quota. Empty if more nodes would raise the limit.
  std::string owner;
  /// The resource to name in a remedy, which is one that `owner` limits if there is an owner.
  ResourceId resource = 0;
  Resources used;
  Resources limits;
  /// By how much each resource is over.
  Resources excess;

  bool is_capped() const { return !owner.empty(); }

  /// Records one resource of a check that failed, and starts `over` if this is the first.
  static void note(std::optional<OverLimit>& over, Check check, const Resources& requested, ResourceId id,
                   std::string_view owner, Int128 used, Int128 limit, Int128 excess) {
    const bool takes_lead = !over || (!over->is_capped() && !owner.empty());
    if (!over) over = {check, requested};
    over->excess.at(id) = std::max(over->excess[id], excess);
    if (!takes_lead) return;
    over->owner = owner;
    over->resource = id;
    over->used.at(id) = used;
    over->limits.at(id) = limit;
  }
};

}  // namespace troupe

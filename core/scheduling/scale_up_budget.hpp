#pragma once

#include "core/ledger/queue_tree.hpp"

namespace troupe {

/// What pending workloads have asked autoscalers for, by being Unschedulable. Together they must stay within each
/// capability, or nodes would be bought that they may not use.
class ScaleUpBudget {
 public:
  /// One workload's part.
  struct Claim {
    /// Workloads that fit no node there is share a budget only with those that select the same nodes. Otherwise one
    /// that no autoscaler can help would keep all others from being helped.
    std::size_t pool = 0;
    std::vector<std::string> queues;
    Resources resources;
  };

  static bool limits(const QueueNode& queue) {
    const auto* level = &queue;
    while (level && level->capability.empty()) level = level->parent;
    return level != nullptr;
  }

  bool allows(const QueueNode& queue, std::size_t pool, const Resources& resources) const {
    for (const auto* level = &queue; level; level = level->parent) {
      const auto asked = level->capability.empty() ? asked_.end() : asked_.find({level->name, pool});
      if (asked == asked_.end()) continue;
      for (const auto& [id, most] : level->capability) {
        if (resources[id] > 0 && level->used[id] + asked->second[id] + resources[id] > most) return false;
      }
    }
    return true;
  }

  void add(Claim& claim, const QueueNode& queue, Resources resources) {
    resources.add(claim.resources);
    release(claim);
    claim.resources = std::move(resources);
    for (const auto* level = &queue; level; level = level->parent) {
      if (!level->capability.empty()) asked_[{claim.queues.emplace_back(level->name), claim.pool}].add(claim.resources);
    }
  }

  void release(Claim& claim) {
    for (const auto& name : std::exchange(claim.queues, {})) {
      auto& asked = asked_[{name, claim.pool}];
      asked.add(claim.resources, -1);
      if (asked == Resources{}) asked_.erase({name, claim.pool});
    }
    claim.resources.clear();
  }

 private:
  std::map<std::pair<std::string, std::size_t>, Resources> asked_;
};

}  // namespace troupe

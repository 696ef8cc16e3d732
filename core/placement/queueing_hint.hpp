#pragma once

#include "core/placement/profile.hpp"

namespace troupe {

/// Whether a pod that `rejecters` kept off every node is worth another attempt. Never false if the changes let it fit,
/// or let it preempt.
bool queueing_hint(const Profile& profile, const CycleState& state, PluginSet rejecters, const Changes& changes);

/// Everything that `plugins` and preemption read of a pod. Pods with equal signatures get the same results.
struct PodSignature {
  const Profile* profile = nullptr;
  PluginSet plugins = 0;
  Shared<Demand> demand;
  Shared<Constraints> constraints;
  std::int32_t priority = 0;
  bool never_preempts = false;
  Yields yields{};
  std::string ns;
  Shared<std::string> scheduler_name;
  Shared<Labels> labels;
  Shared<Owner> owner;
  bool names_a_group = false;
  bool requires_a_level = false;
  Kind dialect = Kind::pod;
  const QueueNode* confining_queue = nullptr;
  /// That lets it pass the runtime of an idle quota.
  bool is_overdue = false;
  int skipped_entries = 0;
  /// Set where its charge is checked against its own Queue.
  const QueueNode* queue = nullptr;
  /// Set if the pod cannot share results: it is nominated, or its messages may name a claim of its own.
  std::string uid;

  static PodSignature of(const Profile& profile, const CycleState& state, PluginSet plugins);
  bool operator==(const PodSignature&) const = default;
};

}  // namespace troupe

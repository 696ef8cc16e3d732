#pragma once

#include "core/placement/profile.hpp"

namespace troupe {

/// For the binder: decides which PodGroups become Inqueue.
class GroupAdmitter {
 public:
  /// It must apply the entry to the ledger at once.
  using Append = std::function<void(LogEntry)>;
  using IsOurs = std::function<bool(const Gang&)>;

  /// The references must outlive it.
  GroupAdmitter(const Ledger& ledger, const Profiles& profiles) : ledger_{ledger}, profiles_{profiles} {}

  /// Call after the ledger applies each entry.
  void note(const Changes& changes);
  /// `changed` are the gangs that have changed since the last call.
  void review(std::span<const Gang* const> changed, const IsOurs& is_ours, const Append& append);

 private:
  void admit(std::vector<const Gang*> applicants, const IsOurs& is_ours, const Append& append);
  void judge_fit(const Gang& gang, const Append& append) const;

  const Ledger& ledger_;
  const Profiles& profiles_;
  /// Nodes or Queues have changed.
  bool is_stale_ = true;
  Resources total_;
  /// By queue with applicants, what was admitted after its last review.
  absl::flat_hash_map<std::string, decltype(QueueNode::admitted)> admitted_;
};

}  // namespace troupe

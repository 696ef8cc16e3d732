#pragma once

#include "core/status/decayed_uses.hpp"
#include "core/status/group_admitter.hpp"
#include "core/status/queue_reports.hpp"

namespace troupe {

/// For the binder: admits PodGroups, and gathers the figures that the controllers publish.
class QueueReporter {
 public:
  /// The references must outlive the reporter.
  QueueReporter(const Ledger& ledger, const Profiles& profiles) : ledger_{ledger}, admitter_{ledger, profiles} {}

  /// Call after the ledger applies each entry.
  void note(const LogEntry& entry, const Changes& changes);
  /// Why the gang waits, for its PodGroup's condition. Empty once pods of it have been placed.
  void note_detail(const std::string& gang, Shared<std::string> detail);

  /// Calls `append` with each admission and completion that is due, which it must apply to the ledger at once.
  void review(const std::function<void(LogEntry)>& append);

  /// Calls `append` with the decayed use of the queues if that is due, and returns when to call again.
  WallTime review_past_use(WallTime now, const std::function<void(LogEntry)>& append);

  bool has_updates() const { return queues_changed_ || !groups_.empty() || !removed_.empty() || !commands_.empty(); }
  /// With `only_urgent`, reports Queues only if one has a new spec or state, or there is a Command.
  QueueUpdates take_queue_updates(bool only_urgent = false);

  /// With `only_urgent`, returns only PodGroups that lack pods: an operator may be waiting on their phase.
  GroupUpdates take_group_updates(bool only_urgent = false);

 private:
  bool writes_queues() const;
  void review(const Gang& gang, const std::function<void(LogEntry)>& append);
  /// Whether the PodGroup's status is troupe's to write.
  bool is_ours(const Gang& gang) const;
  GangState state_of(const Gang& gang) const;
  std::vector<Flaw> flaws_of(const Gang& gang, const PodGroup& group) const;

  const Ledger& ledger_;
  GroupAdmitter admitter_;
  DecayedUses decayed_uses_{ledger_};
  /// Keys of gangs that have changed since the last admissions, and since the last updates.
  absl::flat_hash_set<std::string> unreviewed_;
  std::set<std::string> groups_;
  /// Keys of the PodGroups that have been reviewed.
  absl::flat_hash_set<std::string> known_;
  /// Gangs whose pods all name another scheduler, or did when the gang last had pods.
  absl::flat_hash_set<std::string> foreign_;
  std::vector<GroupReport> removed_;
  std::vector<ObjectChange> commands_;
  absl::flat_hash_map<std::string, Shared<std::string>> details_;
  bool queues_changed_ = false;
  bool are_queues_urgent_ = false;
  std::map<std::string, QueueReport> reported_;
  /// Why PodGroups are Pending, or their PriorityClass, may have changed.
  bool are_groups_stale_ = false;
};

/// For a workload that names another system's queue, if no Queue has that name.
std::optional<Flaw> unknown_queue_flaw(const ObjectStore& store, const std::string& queue, bool is_optional);

QueueReport report_on(const QueueTree& tree, const QueueNode& queue);

}  // namespace troupe

#pragma once

#include "core/planning/planner.hpp"
#include "core/scheduling/pending_queue.hpp"

namespace troupe {

/// The gangs and the pods in queues that are pending: those to try, in order for each queue, and those that wait for a
/// change.
class WorkloadQueue {
 public:
  struct WorkloadEntry {
    Workload workload;
    /// Once its minimum is met: members up to this one have failed since it was last woken.
    std::optional<Shared<Pod>> passed;
    std::vector<Blocker> blockers;
    /// Not even an empty cluster would hold it, so it cannot get the reservation.
    bool hopeless = false;
    /// It waits for an extender.
    bool asking = false;
    /// By UID, a hash of why each member was last said to wait.
    absl::flat_hash_map<std::string, std::size_t> told;
    std::vector<ExtenderResult> extender_results;
    unsigned failures = 0;
    unsigned errors = 0;
    /// It backs off after an error until then.
    WallTime not_before;
    /// What it adds to `active`.
    std::size_t counted = 0;
  };

  /// Lone pods with equal ones are woken by the same changes. A gang's has its key.
  using Signature = std::tuple<std::string, const QueueNode*, std::uint32_t, PodSignature>;
  /// Lines are by queue. Gangs that run below their minimum are in one under the empty name.
  using Pending = PendingQueue<WorkloadEntry, std::string, Workload::Rank, Signature, WallTime>;
  using Entry = Pending::Entry;

  /// The references must outlive the queue.
  WorkloadQueue(const Ledger& ledger, const Profiles& profiles) : ledger_{ledger}, profiles_{profiles} {}

  /// The workload's entry, made or reset, and neither active nor unschedulable. Null if it has no pending pods.
  Entry* sync(const std::string& key);
  Entry* find(const std::string& key) { return pending_.find(key); }

  /// Puts it in line, or moves it to where it now belongs.
  void activate(Entry& entry);
  void deactivate(Entry& entry);
  /// Until a change could lift one of its blockers.
  void set_unschedulable(Entry& entry);
  void set_timer(Entry& entry, WallTime at) { pending_.set_timer(entry, at); }
  /// Sets the timer by how often it has failed.
  void back_off(Entry& entry, WallTime now);

  /// The keys of the unschedulable workloads that the changes, or the time, could help.
  std::vector<std::string> helped_by(const Changes& changes, WallTime now);
  std::vector<std::string> unschedulable_keys() const;
  std::vector<std::string> active_keys() const;
  /// For when the size of the cluster has changed, on which dominant shares rest.
  void rank_again();

  const Pending::Lines& lines() const { return pending_.lines(); }
  WallTime next_timer() const { return pending_.next_timer(); }
  /// The pending pods of the active workloads.
  std::size_t active() const { return active_; }

 private:
  bool could_lift(const Entry& entry, const Blocker& blocker, const Changes& changes) const;

  const Ledger& ledger_;
  const Profiles& profiles_;
  Pending pending_;
  /// The active ones that have placed members.
  absl::flat_hash_set<Entry*> sharing_;
  std::size_t active_ = 0;
};

}  // namespace troupe

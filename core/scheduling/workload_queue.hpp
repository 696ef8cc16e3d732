#pragma once

#include "core/planning/planner.hpp"
#include "core/scheduling/pending_queue.hpp"
#include "core/scheduling/scale_up_budget.hpp"

namespace troupe {

/// The gangs and the pods in queues that are pending: those to try, in order for each queue, and those that wait for a
/// change.
class WorkloadQueue {
 public:
  /// It stands while the nodes hold no more pods and nominees than they did.
  struct Fit {
    std::uint64_t round = 0;
    Yields yields{};
    std::vector<std::pair<NodeId, std::size_t>> crowds;
  };

  struct WorkloadEntry {
    Workload workload;
    /// Once its minimum is met: members up to this one have failed since it was last woken.
    std::optional<Shared<Pod>> passed;
    std::vector<Blocker> blockers;
    /// As in its last attempt.
    Yields yields = Yields::to_nominees;
    ScaleUpBudget::Claim scale_up;
    /// No request of it asks for less.
    Resources least;
    /// What it is ranked by where the shortest goes first.
    Duration length{};
    /// With the version of the history that it is for.
    mutable std::optional<std::pair<std::uint64_t, RunTime>> run_time;
    /// A change may have lifted its blockers, but its queue or the cluster had too little left for it in all.
    bool is_lifted = false;
    /// It is active only because room was freed, and has kept its blockers, since an earlier one may take that room.
    bool is_resumed = false;
    bool awaited_reservation = false;
    /// Set while it is next in line for the reservation.
    std::optional<std::pair<std::string, Workload::Rank>> awaits_reservation;
    /// Where a dry run found room for it.
    std::optional<Fit> fit;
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
    /// While it is active, its line and what it adds to `active`.
    std::optional<std::string> line;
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

  /// The name of its line.
  static std::string line_of(Workload workload) { return workload.is_broken() ? "" : workload.queue()->name; }
  /// Puts it in line, or moves it to where it now belongs.
  void activate(Entry& entry);
  void deactivate(Entry& entry);
  /// Until a change could lift one of its blockers.
  void set_unschedulable(Entry& entry);
  /// For an unschedulable workload that is overdue, while another has the reservation.
  void await_reservation(Entry& entry);
  void set_timer(Entry& entry, WallTime at) { pending_.set_timer(entry, at); }
  /// Sets the timer by how often it has failed.
  void back_off(Entry& entry, WallTime now);

  /// The unschedulable workloads that the changes, or the time, could help.
  struct Helped {
    std::vector<std::string> keys;
    /// Those that wait only for room. They are to be activated without `sync`.
    std::vector<Entry*> resumed;
  };
  Helped helped_by(const Changes& changes, WallTime now);
  /// Whether it waits only for room, and the cluster's sums alone show that another attempt would fail.
  bool is_over_total(const Entry& entry, Yields yields) const;
  /// For one that was resumed, and is over the total again.
  void suspend(Entry& entry);
  /// Of the workloads that yielded to the reservation and might fit without it, those that `wakes` picks.
  std::vector<std::string> held(const std::function<bool(const Entry&)>& wakes) const;
  bool has_held() const;
  const RunTime& run_time(const Entry& entry) const;
  /// Of those that await the reservation, the first of that line, or of each line.
  std::vector<std::string> first_overdue(const std::optional<std::string>& line) const;
  std::vector<std::string> active_keys() const;
  /// For when the size of the cluster has changed, on which dominant shares rest.
  void rank_again();

  const Pending::Lines& lines() const { return pending_.lines(); }
  /// No request in the line asks for less.
  const Resources& least_in(const std::string& line) { return least_[line]; }
  /// The lines that entries have joined or left since the last call.
  std::set<std::string> take_changed_lines() { return std::exchange(changed_lines_, {}); }
  /// Makes every line count as changed.
  void touch_lines() {
    for (const auto& [name, line] : lines()) changed_lines_.insert(name);
  }
  ScaleUpBudget& scale_up_budget() { return scale_up_budget_; }
  WallTime next_timer() const { return pending_.next_timer(); }
  /// The pending pods of the active workloads.
  std::size_t active() const { return active_; }

 private:
  Resources least_request_of(Workload workload) const;
  bool is_held(const Entry& entry) const;
  void add_within_scale_up_budget(std::vector<std::string>& keys);
  void back_off_searches(const Changes& changes, WallTime now);

  const Ledger& ledger_;
  const Profiles& profiles_;
  Pending pending_;
  /// The active ones that have placed members.
  absl::flat_hash_set<Entry*> sharing_;
  std::size_t active_ = 0;
  absl::flat_hash_map<std::string, Resources> least_;
  std::set<std::string> changed_lines_;
  /// By line.
  std::map<std::string, std::map<Workload::Rank, const Entry*>> overdue_;
  ScaleUpBudget scale_up_budget_;
  /// As of the last `helped_by`.
  Resources total_;
};

}  // namespace troupe

#pragma once

#include <span>

#include "core/binding/broken_gangs.hpp"
#include "core/binding/claim_writes.hpp"
#include "core/binding/eviction_waits.hpp"
#include "core/binding/placeholders.hpp"
#include "core/binding/pod_deadlines.hpp"
#include "core/binding/pre_bind_waits.hpp"
#include "core/binding/quota_revoker.hpp"
#include "core/planning/planner.hpp"
#include "core/scheduling/unit.hpp"
#include "core/status/queue_reporter.hpp"
#include "core/status/quota_reporter.hpp"
#include "core/status/topology_reporter.hpp"
#include "core/status/use_meter.hpp"

namespace troupe {

/// The writes and events that the binder's decisions call for.
struct Effects {
  PodWrites writes;
  std::vector<Event> events;
  /// For each workload that starts: its queue, and since when it has waited.
  std::vector<std::pair<std::string, WallTime>> starts;
};

/// The binder's state. It owns the authoritative ledger: every bind and nomination goes through it.
class BindingState {
 public:
  /// Stops evicting for a quota after `max_errors` refused evictions, or never if 0.
  explicit BindingState(Shared<SchedulerConfig> config, unsigned max_errors = 0)
      : profiles_{std::move(config)}, revoker_{ledger_, planner_, max_errors} {}

  /// Call it before the first change.
  void start_at(WallTime now) { append(Date{now}); }
  void observe(const ObjectChange& change);
  void observe(const ClusterAccess& access);
  void note(const Reserved& reserved) { append(reserved); }
  /// Takes on the state of another ledger, in place of `start_at`.
  void restore(const LogSpan& snapshot) {
    for (const auto& entry : *snapshot.entries) append(entry);
  }
  /// Takes over writes that an earlier binder began.
  void adopt(const PodWrites& unsettled);

  /// Accepts or rejects each proposal atomically. `view` is the log sequence number that the scheduler saw.
  std::vector<Verdict> judge(Sequence view, std::span<const Proposal> proposals, Instant now);

  void settle(const WriteResults& results, WallTime now);

  /// Gives up on pods that have waited too long for their volumes or devices, and returns when to call again.
  Instant expire(Instant now);

  /// Tells the ledger what the time has changed, finishes evictions that were cut short, and evicts pods of quotas that
  /// have been over their runtime for too long. Returns when to call again.
  WallTime advance(WallTime now);

  /// Admits and completes the PodGroups that are due, and returns the entries since the last call.
  LogSpan take_log();
  QueueReporter& queue_reporter() { return queue_reporter_; }
  Placeholders& placeholders() { return placeholders_; }
  UseMeter& use_meter() { return use_meter_; }
  QuotaReporter& quota_reporter() { return quota_reporter_; }
  TopologyReporter& topology_reporter() { return topology_reporter_; }
  Effects take_effects() { return std::exchange(effects_, {}); }
  /// Pods whose accepted attempt failed on an eviction, a volume or a claim, since the last call.
  std::vector<Shared<Pod>> take_failures() { return std::exchange(failures_, {}); }

  const Ledger& ledger() const { return ledger_; }
  const Profiles& profiles() const { return profiles_; }

 private:
  void append(LogEntry entry);
  void report_flaws(const Shared<Pod>& pod);
  std::optional<SucceededGone> note_removal(const Pod& removed);
  bool pods_unchanged(const Proposal& proposal, Sequence view) const;
  bool still_holds(const Proposal& proposal);
  bool changes_the_ledger(const Proposal& proposal) const;
  Verdict carry_out(const Proposal& proposal, Instant now);
  void place(const Proposal& proposal, Instant now);
  void nominate(const Decision& decision);
  /// For a pod whose bind waits, so that autoscalers neither remove its node nor add another.
  void announce(const Binding& binding);
  void settle(const BindResult& result);
  void settle(PreBindWaits::Ended ended);
  void bind(Binding binding);
  /// For a pod whose bind has not been sent.
  void forget_pod(const Shared<Pod>& pod, const std::string& why);
  void report_failure(const Shared<Pod>& pod, WaitReason reason, const Shared<std::string>& message);

  // In evict.cpp.
  void evict(const Proposal& proposal, const Shared<Pod>& pod);
  void revoke(const Revocation& revocation);
  void finish_eviction(std::span<const PodRecord* const> members);
  void start(EvictionPlan plan);
  void mark_evicting(const std::string& uid);
  void settle(const EvictionResult& result, WallTime now);
  void call_off_preemption(const EvictionResult& result);

  Profiles profiles_;
  Ledger ledger_{profiles_.rules()};
  Planner planner_{ledger_, profiles_};
  QueueReporter queue_reporter_{ledger_, profiles_};
  QuotaReporter quota_reporter_{ledger_};
  TopologyReporter topology_reporter_{ledger_};
  UseMeter use_meter_{ledger_};
  QuotaRevoker revoker_;
  PodDeadlines deadlines_{ledger_};
  BrokenGangs broken_gangs_{ledger_};
  Placeholders placeholders_{ledger_};
  PreBindWaits pre_bind_waits_{ledger_};
  ClaimWrites claim_writes_{ledger_};
  EvictionWaits eviction_waits_{ledger_};
  std::vector<LogEntry> log_;
  /// The sequence number of the last log entry that could change a filter's result.
  Sequence disturbed_at_ = 0;
  Effects effects_;
  std::vector<Shared<Pod>> failures_;
  /// The last PodScheduled condition written for each nominated pod, by UID.
  absl::flat_hash_map<std::string, Unscheduled> nominee_conditions_;
  /// UIDs of gang members that were deleted before they had finished. Such a pod may yet end as Succeeded.
  absl::flat_hash_set<std::string> stopped_;
};

}  // namespace troupe

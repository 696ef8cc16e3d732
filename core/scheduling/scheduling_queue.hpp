#pragma once

#include <array>
#include <limits>

#include "core/placement/queueing_hint.hpp"
#include "core/scheduling/pending_queue.hpp"
#include "core/scheduling/queue_observer.hpp"
#include "core/scheduling/unit.hpp"

namespace troupe {

struct QueueOptions {
  /// A pod is given up after this many errors, or never if 0.
  unsigned max_errors = 0;
  /// Whether pods that extenders refused are tried again now and then, since no event tells when that would help.
  bool poll_extenders = true;
};

/// Pending pods outside any Queue or gang: their order, their backoff, and the events that requeue them.
class SchedulingQueue {
 public:
  static constexpr Duration longest_extender_poll = 60s;

  /// The references must outlive the queue.
  SchedulingQueue(const Ledger& ledger, const Profiles& profiles, QueueObserver& observer, QueueOptions options = {})
      : ledger_{ledger}, profiles_{profiles}, observer_{observer}, options_{options} {}

  /// Follows a span that the ledger has just applied.
  void follow(const LogSpan& span, const Changes& changes, Instant now);

  /// Requeues all unschedulable pods, for a change that is not in the log.
  void wake_all(Instant now);

  /// Pops the next units, in order. If `idle`, also pops unschedulable pods that are still in backoff.
  /// Each extender filters one pod at a time, as stateful extenders expect.
  std::vector<Unit> take(std::size_t most, bool idle, Instant now,
                         std::int32_t least_priority = std::numeric_limits<std::int32_t>::min());

  /// `meanwhile` is all that changed since the unit was taken.
  void settle(const Verdict& verdict, const Changes& meanwhile, Instant now);

  /// The answer to a verdict's extender request.
  void set_extender_result(ExtenderResult extender_result);

  /// Requeues the pods whose backoff has expired, and returns when the next one expires.
  Instant end_backoffs(Instant now);

  bool has_next() const { return next_in_line() != nullptr; }
  std::size_t count(Stage stage) const { return counts_.at(static_cast<std::size_t>(stage)); }

 private:
  /// Higher priority first, then the time of queueing; pods queued together go by age.
  using Rank = std::tuple<std::int64_t, std::uint64_t, WallTime, std::uint64_t>;

  struct PodEntry {
    Shared<Pod> pod;
    const Profile* profile = nullptr;
    Sequence changed_at = 0;
    Stage stage = Stage::gated;
    Rank rank;
    Instant backoff_until;
    Instant poll_at;
    unsigned failures = 0;
    unsigned errors = 0;
    bool after_error = false;
    PluginSet rejecters = 0;
    /// The extenders that must be asked about its nodes.
    ExtenderSet extenders = 0;
    /// Set from an attempt's first extender request to its end.
    std::unique_ptr<ExtenderResult> extender_result;
    bool is_in_attempt = false;
  };
  /// Active pods are in one list per set of extenders that they need. Unschedulable pods in backoff have a list of
  /// their own, from which an idle scheduler may pop them early.
  using Pending = PendingQueue<PodEntry, std::pair<Stage, ExtenderSet>, Rank, PodSignature, Instant>;
  using Entry = Pending::Entry;

  void sync(const std::string& uid, Instant now);
  void note_failed_write(const std::string& uid, Instant now);
  void enqueue(Entry& entry, std::string_view event);
  void requeue(Entry& entry, std::string_view event, Instant now);
  void fail(Entry& entry, Instant now);
  void count_failure(Entry& entry, bool is_error, Instant now);
  void wake(const Changes& changes, Instant now);
  Entry* next_in_line() const;
  void end_attempt(Entry& entry);

  void enter(Entry& entry, Stage stage, std::string_view event);
  void leave(Entry& entry);
  void move(Entry& entry, Stage stage, std::string_view event = {});

  const Ledger& ledger_;
  const Profiles& profiles_;
  QueueObserver& observer_;
  QueueOptions options_;
  Pending pending_;
  ExtenderSet busy_extenders_ = 0;
  std::array<std::size_t, stage_count> counts_{};
  std::uint64_t spans_ = 0;
  std::uint64_t arrivals_ = 0;
};

}  // namespace troupe

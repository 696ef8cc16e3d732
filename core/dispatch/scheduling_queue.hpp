#pragma once

#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "core/dispatch/queue_observer.hpp"
#include "core/dispatch/unit.hpp"
#include "core/placement/profile.hpp"

namespace troupe {

/// The pods that wait for a node: their order, their backoff, and what wakes them.
class SchedulingQueue {
 public:
  /// A pod is given up after `max_errors` errors, or never if that is 0. The references must outlive the queue.
  SchedulingQueue(const Ledger& ledger, const Profiles& profiles, QueueObserver& observer, unsigned max_errors)
      : ledger_{ledger}, profiles_{profiles}, observer_{observer}, max_errors_{max_errors} {}

  /// Follows a span that the ledger has just applied.
  void follow(const LogSpan& span, const Changes& changes, Instant now);

  /// The next units, in order. An `idle` scheduler also takes those that back off for want of a node.
  std::vector<Unit> take(std::size_t most, bool idle, Instant now);

  /// `meanwhile` is all that changed since the unit was taken.
  void settle(const Verdict& verdict, const Changes& meanwhile, Instant now);

  /// Moves the units whose backoff has run out, and returns when the next one's does.
  Instant end_backoffs(Instant now);

  std::size_t count(Stage stage) const { return counts_.at(static_cast<std::size_t>(stage)); }

 private:
  /// Higher priority first, then the time of queueing; pods queued together go by age.
  using Rank = std::tuple<std::int64_t, std::uint64_t, WallTime, std::uint64_t>;

  struct Entry {
    Shared<Pod> pod;
    const Profile* profile = nullptr;
    Sequence changed_at = 0;
    Stage stage = Stage::gated;
    Rank rank;
    Instant queued_at;
    Instant backoff_until;
    unsigned attempts = 0;
    unsigned failures = 0;
    unsigned errors = 0;
    bool after_error = false;
    PluginSet rejecters = 0;
  };

  /// Parked pods that share all of this are woken by the same changes, so one of them is asked for all.
  using Signature = std::tuple<const Profile*, PluginSet, Shared<Demand>, Shared<Constraints>>;
  static Signature signature_of(const Entry& entry);

  void sync(const std::string& uid, Instant now);
  void enqueue(Entry& entry, std::string_view event, Instant now);
  void requeue(Entry& entry, std::string_view event, Instant now);
  void count_failure(Entry& entry, bool is_error, Instant now);
  void wake(const Changes& changes, Instant now);
  void enter(Entry& entry, Stage stage, std::string_view event);
  void leave(Entry& entry);
  void move(Entry& entry, Stage stage, std::string_view event = {});

  const Ledger& ledger_;
  const Profiles& profiles_;
  QueueObserver& observer_;
  unsigned max_errors_;

  std::unordered_map<std::string, Entry> entries_;
  std::map<Rank, Entry*> active_;
  /// By end of backoff: first those that fitted nowhere, then those that met an error.
  std::array<std::map<std::pair<Instant, Rank>, Entry*>, 2> backoff_;
  absl::flat_hash_map<Signature, std::map<Rank, Entry*>> parked_;
  std::array<std::size_t, stage_count> counts_{};
  std::uint64_t spans_ = 0;
  std::uint64_t arrivals_ = 0;
};

}  // namespace troupe

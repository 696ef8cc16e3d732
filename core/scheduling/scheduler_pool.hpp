#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/ledger/changes.hpp"
#include "core/scheduling/pool_options.hpp"

namespace troupe {

/// The pod schedulers of one epoch: which of them plans the queues, and which gets the next batch. One batch at a time
/// gives the best placements and no conflicts, so batches run in parallel only while scheduling is the bottleneck.
class SchedulerPool {
 public:
  using Id = std::uint64_t;
  /// A worker that still sends heartbeats but has not answered its batch is dropped after this long.
  static constexpr Duration longest_batch = 30s;

  struct Batch {
    std::uint64_t number = 0;
    Instant sent_at;
    std::vector<std::string> units;
    /// The priority of the first unit.
    std::int32_t priority = std::numeric_limits<std::int32_t>::min();
    /// The batch may also try gangs and Queues, so no other may run with it: their order could not be kept.
    bool is_alone = false;
    /// The changes since the batch was sent.
    Changes meanwhile;
  };

  struct Member {
    std::string name;
    bool is_remote = false;
    /// The scheduler has applied the ledger snapshot.
    bool is_ready = false;
    std::uint64_t last_batch = 0;
    std::optional<Batch> batch;
  };

  struct Work {
    /// Active pods outside any Queue, measured in batches.
    double backlog = 0;
    bool is_cycle_due = false;
    /// Gangs or pods in Queues may be ready to try, or one holds the reservation.
    bool needs_planner = false;
  };

  struct Offer {
    Id member = 0;
    /// No pod may overtake one of higher priority that another scheduler has.
    std::int32_t least_priority = std::numeric_limits<std::int32_t>::min();
    /// Where in the node table, from 0 to 1, it should start to look among equal nodes, so that schedulers at work
    /// together choose different ones.
    double first_choice = 0;
  };

  explicit SchedulerPool(PoolOptions options) : options_{options} {}

  Id join(std::string name, bool is_remote);
  /// Returns the scheduler's batch in flight, if any.
  std::optional<Batch> leave(Id id);
  std::map<Id, Member>& members() { return members_; }

  /// Moves planning for Queues to another scheduler if needed, and returns whether it moved.
  bool appoint_planner();
  bool plans_queues(Id id) const { return id == planner_; }

  /// Who may start a batch now.
  std::optional<Offer> offer(const Work& work) const;
  /// Returns the batch number.
  std::uint64_t start(Id id, Batch batch);
  /// Nothing if its scheduler has left.
  std::optional<Id> holder_of(std::uint64_t batch) const;
  Batch finish(Id id, const BatchPace& pace);

  /// The worker whose batch is the first to be overdue, and when.
  std::optional<std::pair<Instant, Id>> next_overdue() const;

 private:
  bool may_work(const Member& member) const;
  void adapt(const BatchPace& pace, std::size_t units);

  PoolOptions options_;
  std::map<Id, Member> members_;
  Id last_id_ = 0;
  Id planner_ = 0;
  std::uint64_t batches_ = 0;
  /// How many batches may be in flight at once.
  std::size_t width_ = 1;
  /// After many conflicts, `width_` stays at 1 until this batch number. The pause doubles each time.
  std::uint64_t narrow_until_ = 0;
  unsigned clashes_ = 0;
};

}  // namespace troupe

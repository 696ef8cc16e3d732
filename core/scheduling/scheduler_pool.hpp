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
/// gives the best placements and no conflicts, so more run at once only while deciding is what holds binds up.
class SchedulerPool {
 public:
  using Id = std::uint64_t;
  /// A worker that answers heartbeats and not its batch is given up after this.
  static constexpr Duration longest_batch = 30s;

  struct Batch {
    std::uint64_t number = 0;
    Instant sent_at;
    std::vector<std::string> units;
    /// That of its first unit.
    std::int32_t priority = std::numeric_limits<std::int32_t>::min();
    /// It may try the queues' requests, among which no other batch's pods could be put in order.
    bool is_alone = false;
    /// What the log has said since it left.
    Changes meanwhile;
  };

  struct Member {
    std::string name;
    bool is_remote = false;
    /// It has the snapshot.
    bool is_ready = false;
    std::uint64_t last_batch = 0;
    std::optional<Batch> batch;
  };

  struct Work {
    /// Batches' worth of pods in no queue.
    double backlog = 0;
    bool is_cycle_due = false;
    /// The queues may have a request to try, or room is reserved for one.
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
  /// Returns the batch that it had.
  std::optional<Batch> leave(Id id);
  std::map<Id, Member>& members() { return members_; }

  /// Gives the queues to another scheduler if they must move, and returns whether they did.
  bool appoint_planner();
  bool plans_queues(Id id) const { return id == planner_; }

  /// Who may start a batch now.
  std::optional<Offer> offer(const Work& work) const;
  /// Returns its number.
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
  /// How many batches may be out at once.
  std::size_t width_ = 1;
  /// After many conflicts the width stays at one until this batch, and for twice as long each time.
  std::uint64_t narrow_until_ = 0;
  unsigned clashes_ = 0;
};

}  // namespace troupe

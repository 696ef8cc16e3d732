#include "core/scheduling/scheduler_pool.hpp"

#include "core/scheduling/log_feed.hpp"

namespace troupe::test {
namespace {

/// The leader's own scheduler, and two workers, under an endless backlog.
struct BusyPool {
  BusyPool() {
    pool.join("own", false);
    for (const auto* name : {"a", "b"}) pool.members().at(pool.join(name, true)).is_ready = true;
    pool.appoint_planner();
  }

  /// Starts all that may start, ends them at that pace, and returns how many there were.
  std::size_t round(const BatchPace& pace, const SchedulerPool::Work& work = {.backlog = 9}) {
    std::vector<SchedulerPool::Id> started;
    while (const auto offer = pool.offer(work)) {
      pool.start(started.emplace_back(offer->member),
                 {.units = std::vector<std::string>(10), .is_alone = work.needs_planner});
    }
    for (const auto id : started) pool.finish(id, pace);
    return started.size();
  }

  SchedulerPool pool{{}};
};

TEST_CASE("more batches run at once only while deciding holds binds up", "[core]") {
  const BatchPace slow{.deciding = 1s, .found_binder_idle = true};
  BusyPool busy;
  CHECK(busy.round({.deciding = 1ms, .found_binder_idle = true}) == 1);
  CHECK(busy.round({.deciding = 1s, .found_binder_full = true}) == 1);
  CHECK(busy.round(slow) == 1);
  CHECK(busy.round(slow) == 2);
  CHECK(busy.round(slow) == 3);
  CHECK(busy.round(slow, {.backlog = 0.5}) == 1);
  CHECK(busy.round(slow, {.backlog = 9, .needs_planner = true}) == 1);

  SECTION("the API server becomes the limit") {
    busy.round({.deciding = 1s, .found_binder_full = true});
    CHECK(busy.round(slow) == 1);
  }
  SECTION("they get in each other's way") {
    busy.round({.deciding = 1s, .found_binder_idle = true, .conflicts = 2});
    int narrow_rounds = 0;
    while (narrow_rounds < 99 && busy.round(slow) == 1) ++narrow_rounds;
    CHECK(narrow_rounds == 16);
  }
}

TEST_CASE("no batch overtakes one of higher priority, and only a worker's falls overdue", "[core]") {
  SchedulerPool pool{{.slow_batch = 0s}};
  const auto own = pool.join("own", false);
  const auto worker = pool.join("worker", true);
  pool.appoint_planner();
  pool.start(own, {.priority = 7});
  CHECK_FALSE(pool.offer({.backlog = 9}));
  CHECK_FALSE(pool.next_overdue());

  pool.members().at(worker).is_ready = true;
  CHECK(pool.offer({.backlog = 9}).value().least_priority == 7);
  const auto number = pool.start(worker, {.units = {"p"}});
  CHECK(pool.next_overdue().value().second == worker);
  CHECK(pool.leave(worker).value().units.size() == 1);
  CHECK_FALSE(pool.holder_of(number));
}

TEST_CASE("a snapshot in parts counts as applied only with its last", "[core]") {
  const auto parts = LogFeed::split({0, 9, std::vector<LogEntry>(LogFeed::most_entries + 1)});
  REQUIRE(parts.size() == 2);
  CHECK(parts[0].to == 0);
  CHECK(parts[1].to == 9);
  CHECK(parts[1].entries->size() == 1);
  CHECK(LogFeed::split({0, 0, std::vector<LogEntry>{}}).size() == 1);
}

}  // namespace
}  // namespace troupe::test

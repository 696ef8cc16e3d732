#include "core/election/elector.hpp"
#include "core/events/event_series.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("repeated events fold into a series that is written seldom", "[core]") {
  EventSeries book;
  const Instant start;
  const auto record = [&](const char* note, Duration at) {
    book.record({&event::failed_scheduling, pod("p"), {}, std::string{note}}, start + at, {});
  };
  const auto counts = [&] {
    std::vector<int> taken;
    for (const auto& write : book.take(100)) taken.push_back(write.count);
    return taken;
  };
  for (int i = 0; i < 5; ++i) record("full", 1s * i);
  CHECK(counts() == std::vector{1, 2});
  book.sweep(start + 5min);
  CHECK(counts().empty());
  SECTION("until it goes quiet") {
    book.sweep(start + 7min);
    CHECK(counts() == std::vector{5});
    CHECK_FALSE(book.has_series());
  }
  SECTION("or its note changes") {
    record("tainted", 5min);
    CHECK(counts() == std::vector{5, 1});
  }
}

TEST_CASE("events past the capacity are dropped and counted", "[core]") {
  EventSeries book{2};
  for (int i = 0; i < 5; ++i) book.record({&event::scheduled, pod("p")}, {}, {});
  CHECK(book.take(100).size() == 2);
  CHECK(book.take_dropped() == 3);
}

TEST_CASE("a Lease is taken only after it has stood still on this process's clock", "[core]") {
  Elector elector{{}, "me"};
  const Instant start{1h};
  Lease held{.holder = "rival", .duration = 15s, .transitions = 3};
  CHECK_FALSE(elector.try_acquire_or_renew(held, start, WallTime{1000h}));
  held.renewed += 1s;
  CHECK_FALSE(elector.try_acquire_or_renew(held, start + 14s, {}));
  CHECK_FALSE(elector.try_acquire_or_renew(held, start + 28s, {}));
  const auto bid = elector.try_acquire_or_renew(held, start + 29s, {}).value();
  CHECK(bid.holder == "me");
  CHECK(bid.transitions == 4);

  elector.won(start + 29s);
  CHECK(elector.leads(start + 38s));
  CHECK_FALSE(elector.leads(start + 39s));
  CHECK(elector.resign(bid, {})->holder.empty());
  CHECK_FALSE(elector.leads(start + 30s));
}

}  // namespace

}  // namespace troupe::test

#include <nlohmann/json.hpp>

#include "runtime/log.hpp"
#include "runtime/metrics.hpp"
#include "runtime/work_queue.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

constexpr Instant origin{1h};

TEST_CASE("a key is in line once, and comes again if it is added while it is worked on", "[runtime]") {
  WorkQueue<int> queue;
  for (const int key : {1, 2, 1}) queue.add(key, origin);
  CHECK(queue.take(origin) == 1);
  queue.add(1, origin);
  CHECK(queue.take(origin) == 2);
  CHECK_FALSE(queue.take(origin));
  queue.done(1, origin);
  queue.done(2, origin);
  CHECK(queue.take(origin) == 1);
  queue.done(1, origin);
  CHECK(queue.empty());
}

TEST_CASE("a work queue is backed up by many keys that are due, and not by those that wait", "[runtime]") {
  WorkQueue<int> queue{{.first = 1s}};
  for (const int key : {1, 2, 3}) queue.add(key, origin);
  CHECK(queue.is_backed_up(3, origin));
  const auto taken = queue.take(origin).value();
  CHECK_FALSE(queue.is_backed_up(3, origin));
  queue.retry(taken, origin);
  CHECK_FALSE(queue.is_backed_up(3, origin));
  CHECK(queue.is_backed_up(3, origin + 1s));
}

TEST_CASE("retries double, obey a server's wish, and share a rate limit", "[runtime]") {
  WorkQueue<int> queue{{.first = 1s, .most = 3s}};
  queue.add(1, origin);
  auto now = origin;
  for (const auto& [wish, wait] : {std::pair{0s, 1s}, {0s, 2s}, {0s, 3s}, {9s, 9s}}) {
    REQUIRE(queue.take(now) == 1);
    queue.retry(1, now, wish);
    CHECK(queue.next_due() - now == wait);
    now = queue.next_due();
  }

  WorkQueue<int> limited{{.first = 1ms, .per_second = 1, .burst = 1}};
  for (const int key : {1, 2}) {
    limited.add(key, origin);
    limited.retry(limited.take(origin).value(), origin);
  }
  CHECK(limited.take(origin + 1ms) == 1);
  CHECK(limited.next_due() == origin + 1s);
}

TEST_CASE("a token bucket allows its burst and then its rate", "[runtime]") {
  TokenBucket bucket{10, 3};
  for (int i = 0; i < 3; ++i) {
    CHECK(bucket.next_token(origin) == origin);
    CHECK(bucket.is_last_token(origin) == (i == 2));
    bucket.take(origin);
  }
  CHECK(bucket.next_token(origin) == origin + 100ms);
}

TEST_CASE("a log line stays one line in both formats", "[runtime]") {
  CHECK(log::format_line(log::Format::text, "T", log::Level::warning, "a\nb") == R"(T warning: a\x0ab)");
  CHECK(nlohmann::json::parse(log::format_line(log::Format::json, "T", log::Level::info, "a\"\nb"))["msg"] == "a\"\nb");
}

TEST_CASE("a gauge on the board lasts as long as the latest notice of its key", "[runtime]") {
  Metrics metrics;
  const auto post = [&](double value) {
    return metrics.board().post(
        "a", [value](const ObjectGauges::Sink& sink) { sink("size", "Size.", {{"of", "a"}}, value); });
  };
  auto earlier = post(1);
  auto later = post(2);
  CHECK_THAT(metrics.render(), !Contains(R"(size{of="a"} 1)"));
  earlier.reset();
  CHECK_THAT(metrics.render(), Contains("# TYPE size gauge\n"
                                        R"(size{of="a"} 2)"));
  later.reset();
  CHECK(metrics.render().empty());
}

TEST_CASE("metrics of one name share their figures", "[runtime]") {
  Metrics metrics;
  for (int i = 0; i < 2; ++i) metrics.counter("tries_total", "Tries.", {"result"})("a\"b").Increment();
  CHECK_THAT(metrics.render(), Contains(R"(tries_total{result="a\"b"} 2)"));
}

}  // namespace

}  // namespace troupe::test

#pragma once

#include <deque>
#include <map>

#include "core/events/event.hpp"

namespace troupe {

/// Events that wait to be written. Repeats are aggregated into a series, which is written at the second occurrence,
/// then every half hour, and once more when the repeats stop.
class EventSeries {
 public:
  static constexpr Duration refresh_every = 30min;
  static constexpr Duration ends_after = 6min;

  /// Beyond `capacity`, new writes are dropped and counted.
  explicit EventSeries(std::size_t capacity = 100'000) : capacity_{capacity} {}

  void record(Event event, Instant now, WallTime date);
  /// Refreshes and ends series. Call it periodically while `has_series()`.
  void sweep(Instant now);
  std::vector<EventWrite> take(std::size_t most);

  bool has_series() const { return !series_.empty(); }
  /// How many were dropped since the last call.
  std::size_t take_dropped() { return std::exchange(dropped_, 0); }

 private:
  struct Series {
    EventWrite latest;
    std::int32_t written_count = 1;
    Instant written_at;
    Instant seen_at;
  };

  void push(const EventWrite& write);
  void catch_up(Series& series, Instant now);

  std::size_t capacity_;
  std::deque<EventWrite> waiting_;
  /// By the object's UID (or name, if it has none) and the event's reason.
  std::map<std::pair<std::string, std::string_view>, Series> series_;
  std::int64_t last_serial_ = 0;
  std::size_t dropped_ = 0;
};

}  // namespace troupe

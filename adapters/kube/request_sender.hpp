#pragma once

#include <list>
#include <map>

#include "adapters/kube/caller.hpp"
#include "runtime/token_bucket.hpp"

namespace troupe {

enum class LaneKind : std::uint8_t {
  /// Exempt from the rate limit, and does not need leadership.
  lease,
  read,
  /// Needs leadership, and is sent only while no earlier write lane has a request due.
  write,
  /// Needs leadership, but neither waits for other lanes nor blocks them. When rate limited, it gets at most every
  /// other request.
  side_write,
};

/// Sends the Callers' requests by priority, within the rate limit. Each Caller has a lane with its own in-flight limit.
class RequestSender {
 public:
  RequestSender(Transport& transport, double per_second, std::int64_t burst)
      : transport_{transport}, tokens_{per_second, burst}, per_second_{per_second} {}

  /// Lanes are served in the order in which they were added. The caller must outlive the pump.
  void add_lane(Caller& caller, LaneKind kind, std::size_t most_in_flight) {
    lanes_.push_back({&caller, kind, most_in_flight});
  }

  void permit_writes(Instant until) { permit_ends_ = until; }
  void pause_writes(bool paused) { writes_are_paused_ = paused; }
  /// Hands the transport's replies to their callers.
  void receive(Instant now);
  /// Starts every request that can start, and returns when to call again if no reply comes first.
  Instant send(Instant now);
  /// The reply handlers of the cancelled calls are not called again.
  void cancel_calls_of(const Caller& caller);
  /// Also cancels the lane's calls in flight.
  void remove_lane(const Caller& caller);

  bool has_writes_in_flight() const;

 private:
  struct Lane {
    Caller* caller;
    LaneKind kind;
    std::size_t most_in_flight;
    std::size_t in_flight = 0;
  };

  struct Flight {
    Lane* lane;
    std::function<Flow(const HttpReply&, Instant)> on_reply;
  };

  /// Returns the time at which the lane can send again, or `never` if it must wait for a reply.
  Instant drain(Lane& lane, Instant now);
  bool has_write_due(Instant now) const;

  Transport& transport_;
  TokenBucket tokens_;
  double per_second_;
  bool told_of_limit_ = false;
  bool writes_are_paused_ = false;
  /// The last token went to a side write.
  bool side_went_last_ = false;
  std::list<Lane> lanes_;
  std::map<RequestId, Flight> flights_;
  RequestId last_id_ = 0;
  Instant permit_ends_ = Instant::min();
};

}  // namespace troupe

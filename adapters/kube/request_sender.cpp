#include "adapters/kube/request_sender.hpp"

#include "runtime/log.hpp"

namespace troupe {

namespace {

bool is_write(LaneKind kind) { return kind == LaneKind::write || kind == LaneKind::side_write; }

}  // namespace

void RequestSender::receive(Instant now) {
  for (const auto& reply : transport_.take()) {
    const auto flight = flights_.find(reply.id);
    if (flight == flights_.end()) continue;
    const auto flow = flight->second.on_reply(reply, now);
    if (reply.partial && flow == Flow::go_on) continue;
    if (reply.partial) transport_.cancel(reply.id);
    --flight->second.lane->in_flight;
    flights_.erase(flight);
  }
}

Instant RequestSender::send(Instant now) {
  auto next = never;
  bool writes_may_go = now < permit_ends_;
  for (auto& lane : lanes_) {
    if (writes_are_paused_ && is_write(lane.kind)) continue;
    const bool writes = lane.kind == LaneKind::write;
    if (writes ? !writes_may_go : is_write(lane.kind) && now >= permit_ends_) continue;
    next = std::min(next, drain(lane, now));
    if (writes && lane.caller->next_due() <= now) writes_may_go = false;
  }
  return next;
}

Instant RequestSender::drain(Lane& lane, Instant now) {
  while (lane.in_flight < lane.most_in_flight) {
    if (const auto due = lane.caller->next_due(); due > now) return due;
    if (const auto token = tokens_.next_token(now); token > now && lane.kind != LaneKind::lease) {
      if (is_write(lane.kind) && !std::exchange(told_of_limit_, true)) {
        log::info("the client rate limit of ", per_second_,
                  " requests a second is holding troupe back; raise clientConnection.qps or --kube-api-qps");
      }
      return token;
    }
    if (lane.kind == LaneKind::side_write && side_went_last_ && tokens_.is_last_token(now) && has_write_due(now))
      return now + 1ms;
    auto call = lane.caller->next_call(now);
    if (!call) continue;
    tokens_.take(now);
    if (is_write(lane.kind)) call->request.not_after = permit_ends_;
    side_went_last_ = lane.kind == LaneKind::side_write;
    ++lane.in_flight;
    flights_.emplace(++last_id_, Flight{&lane, std::move(call->on_reply)});
    transport_.start(last_id_, std::move(call->request));
  }
  return never;
}

void RequestSender::cancel_calls_of(const Caller& caller) {
  std::erase_if(flights_, [&](const auto& entry) {
    auto& lane = *entry.second.lane;
    if (lane.caller != &caller) return false;
    transport_.cancel(entry.first);
    --lane.in_flight;
    return true;
  });
}

void RequestSender::remove_lane(const Caller& caller) {
  cancel_calls_of(caller);
  lanes_.remove_if([&](const Lane& lane) { return lane.caller == &caller; });
}

bool RequestSender::has_writes_in_flight() const {
  return std::ranges::any_of(lanes_, [](const Lane& lane) { return is_write(lane.kind) && lane.in_flight > 0; });
}

bool RequestSender::has_write_due(Instant now) const {
  const auto first = std::ranges::find_if(
      lanes_, [&](const Lane& lane) { return lane.kind == LaneKind::write && lane.caller->next_due() <= now; });
  return first != lanes_.end() && first->in_flight < first->most_in_flight;
}

}  // namespace troupe

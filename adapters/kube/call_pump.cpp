#include "adapters/kube/call_pump.hpp"

#include "runtime/log.hpp"

namespace troupe {

void CallPump::receive(Instant now) {
  for (const auto& reply : transport_.take()) {
    const auto flight = flights_.find(reply.id);
    if (flight == flights_.end()) continue;
    const auto flow = flight->second.on_reply(reply, now);
    if (reply.partial && flow == Flow::go_on) continue;
    if (reply.partial) transport_.cancel(reply.id);
    --lanes_[flight->second.lane].in_flight;
    flights_.erase(flight);
  }
}

Instant CallPump::send(Instant now) {
  auto next = never;
  bool writes_may_go = now < permit_ends_;
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    const bool writes = lanes_[i].kind == LaneKind::write;
    if (writes && !writes_may_go) continue;
    next = std::min(next, drain(i, now));
    if (writes && lanes_[i].caller->next_due() <= now) writes_may_go = false;
  }
  return next;
}

Instant CallPump::drain(std::size_t index, Instant now) {
  auto& lane = lanes_[index];
  while (lane.in_flight < lane.most_in_flight) {
    if (const auto due = lane.caller->next_due(); due > now) return due;
    if (const auto token = tokens_.next_token(now); token > now && lane.kind != LaneKind::lease) {
      if (lane.kind == LaneKind::write && !std::exchange(told_of_limit_, true)) {
        log::info("the client rate limit of ", per_second_,
                  " requests a second is holding troupe back; raise clientConnection.qps or --kube-api-qps");
      }
      return token;
    }
    auto call = lane.caller->next_call(now);
    if (!call) continue;
    tokens_.take(now);
    if (lane.kind == LaneKind::write) call->request.not_after = permit_ends_;
    ++lane.in_flight;
    flights_.emplace(++last_id_, Flight{index, std::move(call->on_reply)});
    transport_.start(last_id_, std::move(call->request));
  }
  return never;
}

void CallPump::cancel_calls_of(const Caller& caller) {
  std::erase_if(flights_, [&](const auto& entry) {
    auto& lane = lanes_[entry.second.lane];
    if (lane.caller != &caller) return false;
    transport_.cancel(entry.first);
    --lane.in_flight;
    return true;
  });
}

bool CallPump::has_writes_in_flight() const {
  return std::ranges::any_of(lanes_,
                             [](const Lane& lane) { return lane.kind == LaneKind::write && lane.in_flight > 0; });
}

}  // namespace troupe

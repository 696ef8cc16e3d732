#include "adapters/kube/session_pool.hpp"

namespace troupe {

HttpReply SessionPool::send(HttpRequest request) {
  const auto send_on = [&](Slot& slot) {
    if (!slot.session) slot.session.emplace(connection_);
    return slot.session->send(std::move(request));
  };
  // The first free one, so that a single caller runs an exec plugin only once.
  for (auto& slot : slots_) {
    if (const std::unique_lock lock{slot.mutex, std::try_to_lock}; lock) return send_on(slot);
  }
  auto& slot = slots_.at(turn_++ % slots_.size());
  const std::unique_lock lock{slot.mutex, request.timeout};
  return lock ? send_on(slot) : HttpReply{.error = "every connection is busy", .sent = false};
}

}  // namespace troupe

#pragma once

#include <array>
#include <mutex>

#include "adapters/kube/api_session.hpp"

namespace troupe {

/// Lets many threads share a few connections to one server. Each is made when it is first needed.
class SessionPool {
 public:
  explicit SessionPool(Connection connection) : connection_{std::move(connection)} {}

  /// The request waits for a connection no longer than its timeout.
  HttpReply send(HttpRequest request);

 private:
  struct Slot {
    std::timed_mutex mutex;
    std::optional<ApiSession> session;
  };

  Connection connection_;
  std::array<Slot, 4> slots_;
  std::atomic<std::size_t> turn_ = 0;
};

}  // namespace troupe

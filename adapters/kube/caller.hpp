#pragma once

#include <functional>
#include <optional>

#include "adapters/kube/transport.hpp"

namespace troupe {

/// What to do with the rest of a stream.
enum class Flow : std::uint8_t { go_on, stop };

struct Call {
  HttpRequest request;
  /// Gets each part of a stream, and the final reply unless it has stopped the stream.
  std::function<Flow(const HttpReply&, Instant now)> on_reply;
};

/// A source of requests. It is asked for one only when that can be sent at once, so requests are never stale.
class Caller {
 public:
  Caller() = default;
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  virtual ~Caller() = default;

  /// When the next request is due, as far as is known now.
  virtual Instant next_due() const = 0;
  /// Called only when due. It may find that there is nothing to send after all.
  virtual std::optional<Call> next_call(Instant now) = 0;
};

}  // namespace troupe

#pragma once

#include <deque>

#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "core/binding/object_call.hpp"

namespace troupe {

HttpRequest request_for(const ObjectCall& call);
ObjectReply read_object_reply(const ObjectCall& call, const HttpReply& reply);

/// Sends the controllers' calls, in order.
class ObjectClient final : public Caller {
 public:
  void add(const ObjectCall& call, std::function<void(ObjectReply)> on_reply) {
    waiting_.emplace_back(call, std::move(on_reply));
  }
  /// Fails the unsent calls as `unreachable`.
  void clear();

  Instant next_due() const override { return waiting_.empty() ? never : Instant::min(); }
  std::optional<Call> next_call(Instant now) override;

 private:
  std::deque<std::pair<ObjectCall, std::function<void(ObjectReply)>>> waiting_;
};

}  // namespace troupe

#pragma once

#include "messages/cluster.hpp"
#include "messages/control.hpp"
#include "runtime/environment.hpp"

namespace troupe {

/// What the controllers share.
struct ControllerContext {
  Environment* environment = nullptr;
  ClusterActor cluster;
  RecorderActor recorder;
  /// Retries of a failed write to a Queue. Negative for no limit.
  std::int32_t max_retries = 15;
};

/// Sends the call, and hands on its reply. An adapter that has stopped counts as unreachable.
template <class Self, class Then>
void call_cluster(Self* self, const ClusterActor& cluster, ObjectCall call, const Then& then) {
  self->request(cluster, caf::infinite, std::move(call))
      .then([then](const ObjectReply& reply) { then(reply); },
            [then](const caf::error&) { then(ObjectReply{.outcome = ObjectReply::Outcome::unreachable}); });
}

}  // namespace troupe

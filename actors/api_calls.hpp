#pragma once

#include "messages/api.hpp"
#include "runtime/actor.hpp"

namespace troupe {

/// Sends the call, and hands on its reply. An adapter that has stopped gives none.
template <class Self, class Then>
void call_api(Self* self, const ApiActor& api, ApiCall call, const Then& then) {
  self->request(api, caf::infinite, std::move(call))
      .then([then](const ApiReply& reply) { then(reply); },
            [then](const caf::error&) { then(ApiReply{.error = "the connection was closed"}); });
}

}  // namespace troupe

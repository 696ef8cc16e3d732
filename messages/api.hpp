#pragma once

#include "core/federation/api_call.hpp"
#include "core/federation/store.hpp"
#include "messages/protocol.hpp"

namespace troupe {

// The protocol of an API adapter: a dynamic client for one API server.

// ApiCall and ApiReply (api_call.hpp): controller to adapter and back. Safe to repeat if the request is idempotent.
// ObjectEvents (store.hpp): adapter to watcher, which replies to get the next batch. Not safe to repeat.

using ObjectListener = Actor<caf::result<void>(ObjectEvents)>;

/// Starts a watch that lasts as long as its listener, and replaces that listener's watch with the same id. An empty
/// path only stops the old one. Safe to repeat.
struct WatchObjects {
  std::uint64_t watch = 0;
  ObjectListener listener;
  std::vector<std::string> path;
  std::string label_selector;
};

using ApiActor = Actor<caf::result<ApiReply>(ApiCall), caf::result<void>(WatchObjects), caf::result<void>(Tick)>;

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(ApiCall)
TROUPE_LOCAL_MESSAGE(ApiReply)
TROUPE_LOCAL_MESSAGE(ObjectEvents)
TROUPE_LOCAL_MESSAGE(WatchObjects)

#pragma once

#include "core/federation/api_call.hpp"
#include "core/federation/store.hpp"
#include "messages/protocol.hpp"

namespace troupe {

// The protocol of an API adapter, which stands for one server and knows no kind in advance.

// ApiCall and ApiReply, in api_call.hpp, go between controllers and the adapter. A repeat is as safe as the request.
// ObjectEvents, in store.hpp, goes from the adapter to a watcher. Its reply is the credit for more. Not safe to repeat.

using ObjectListener = Actor<caf::result<void>(ObjectEvents)>;

/// The watch ends with its listener, or when another takes its `watch`. An empty path only ends it. Safe to repeat.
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

#pragma once

#include "core/binding/object_call.hpp"
#include "core/binding/writes.hpp"
#include "core/config/extenders.hpp"
#include "core/election/elector.hpp"
#include "core/events/event.hpp"
#include "core/explain/attempt_record.hpp"
#include "core/placement/extender_calls.hpp"
#include "messages/protocol.hpp"

// The cluster adapter's protocol. A real API server and the embedded cluster both stand behind it.

namespace troupe {

/// Adapter to subscriber. The first one replays the whole cache, and comes only once every kind has been listed.
/// The next waits for ChangesApplied. Not safe to repeat.
struct ClusterChanges {
  std::vector<ObjectChange> changes;
  /// First message only: earlier writes whose outcome is not known yet.
  PodWrites unsettled;
  ClusterAccess access;
  /// Events for objects that could not be fully decoded.
  std::vector<Event> warnings;
};

// WriteResults, in writes.hpp, goes from adapter to subscriber: one result per eviction, and per bind one final result,
// which `unknown` results may precede. Not safe to repeat.

using ClusterListener = Actor<caf::result<void>(ClusterChanges), caf::result<void>(WriteResults)>;

/// Binder to adapter. It replaces the subscriber before it. Safe to repeat.
struct Subscribe {
  Epoch epoch = 0;
  ClusterListener listener;
  /// The extenders of the binder's config, with their TLS files loaded.
  std::vector<ExtenderConfig> extenders;
};

/// Binder to adapter: the credit for one more ClusterChanges. Safe to repeat.
struct ChangesApplied {
  Epoch epoch = 0;
};

/// Binder to adapter. A bind cancels the pod's unsent status, and a status that changes nothing is not sent.
/// Safe to repeat.
struct WritePods {
  Epoch epoch = 0;
  PodWrites writes;
};

/// Dispatcher to adapter, which calls the extenders and replies with an ExtenderResult. Safe to repeat.
struct Consult {
  Shared<Pod> pod;
  ExtenderRequest extender_request;
  /// The pods that the request's candidates name.
  std::vector<Shared<Pod>> victims;
  bool keeps_replies = false;
};

/// Binder to adapter: how attempts went, for `simulate` and for result annotations. A repeat is another attempt.
struct KeepExplanations {
  std::vector<AttemptRecord> records;
};

/// Recorder to adapter. The reply, once each is written or given up, is the credit for more. Safe to repeat.
struct WriteEvents {
  std::vector<EventWrite> writes;
};

// LeaseCall and LeaseReply, in elector.hpp, go between the election and the adapter. A repeated write fails.

// ObjectCall and ObjectReply, in object_call.hpp, go between the controllers and the adapter. Safe to repeat.

/// Manager to adapter: start no writes after `until`, except to the Lease. Safe to repeat.
struct WritePermit {
  Instant until;
};

/// Manager to adapter, when this process stops leading: end the watches, drop what is unsent, and reply once no
/// write is in flight. The next Subscribe lists everything anew. Safe to repeat.
struct StandDown {};

/// Manager to adapter, while another process leads: keep the cache warm. The next Subscribe is answered only once the
/// cache has caught up with the API server. Safe to repeat.
struct StandBy {};

using ClusterActor =
    Actor<caf::result<void>(Subscribe), caf::result<void>(ChangesApplied), caf::result<void>(WritePods),
          caf::result<ExtenderResult>(Consult), caf::result<ObjectReply>(ObjectCall),
          caf::result<void>(KeepExplanations), caf::result<void>(WriteEvents), caf::result<LeaseReply>(LeaseCall),
          caf::result<void>(WritePermit), caf::result<void>(StandDown), caf::result<void>(StandBy),
          caf::result<void>(Tick)>;

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(ClusterChanges)
TROUPE_LOCAL_MESSAGE(WriteResults)
TROUPE_LOCAL_MESSAGE(Consult)
TROUPE_LOCAL_MESSAGE(ExtenderResult)
TROUPE_LOCAL_MESSAGE(ObjectCall)
TROUPE_LOCAL_MESSAGE(ObjectReply)
TROUPE_LOCAL_MESSAGE(Subscribe)
TROUPE_LOCAL_MESSAGE(ChangesApplied)
TROUPE_LOCAL_MESSAGE(WritePods)
TROUPE_LOCAL_MESSAGE(KeepExplanations)
TROUPE_LOCAL_MESSAGE(WriteEvents)
TROUPE_LOCAL_MESSAGE(LeaseCall)
TROUPE_LOCAL_MESSAGE(LeaseReply)
TROUPE_LOCAL_MESSAGE(WritePermit)
TROUPE_LOCAL_MESSAGE(StandDown)
TROUPE_LOCAL_MESSAGE(StandBy)

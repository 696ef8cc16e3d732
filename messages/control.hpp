#pragma once

#include "messages/api.hpp"
#include "messages/cluster.hpp"
#include "messages/inquiry.hpp"
#include "messages/service.hpp"

// The manager, leader election and the event recorder.

namespace troupe {

/// Election to manager, after each attempt to acquire or renew the Lease. Safe to repeat.
struct Leadership {
  /// When leadership expires. In the past if this process is not the leader.
  Instant until;
  /// Another process holds the Lease.
  bool standby = false;
  /// The scheduler config stored on the Lease, if this attempt read the Lease.
  std::optional<std::string> config;
};

using LeadershipListener = Actor<caf::result<void>(Leadership)>;

/// Manager to election and heartbeat, once writes have stopped: release the Lease or delete the Scheduler object, then
/// reply. Safe to repeat.
struct Resign {};

using Resigner = Actor<caf::result<void>(Resign), caf::result<void>(Tick)>;
using ElectionActor = Resigner::extend_with<LeaseKeeper>;
using HeartbeatActor = Resigner::extend_with<ObjectListener>;

/// Anyone to the recorder. A repeat counts as another occurrence.
struct RecordEvents {
  std::vector<Event> events;
};

using RecorderActor = Actor<caf::result<void>(RecordEvents), caf::result<void>(Tick)>;

/// To the manager, which stops everything in order and then ends. Safe to repeat.
struct Shutdown {};

using ManagerActor = Actor<caf::result<void>(Shutdown), caf::result<void>(Tick)>::extend_with<
    LeadershipListener, InquiryListener, ConfigListener, RestartListener, WorkerEndpoint>;

/// Dialer to worker: it has connected to a `--join` address, and `endpoint` is the actor there. Safe to repeat.
struct Reached {
  std::string address;
  WorkerEndpoint endpoint;
};

using WorkerActor =
    Actor<caf::result<void>(Reached), caf::result<void>(Shutdown), caf::result<void>(Tick)>::extend_with<SchedulerHost>;

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(Leadership)
TROUPE_LOCAL_MESSAGE(Reached)
TROUPE_LOCAL_MESSAGE(Resign)
TROUPE_LOCAL_MESSAGE(RecordEvents)
TROUPE_LOCAL_MESSAGE(Shutdown)

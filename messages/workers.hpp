#pragma once

#include <string>
#include <vector>

#include "core/config/config.hpp"
#include "messages/scheduling_actors.hpp"

namespace troupe {

// Between a worker and each `troupe run` that it joins. Hello and Welcome never change, so that any two versions can
// tell that they differ.

/// Differs between two builds that must not work together.
const std::string& wire_protocol();
/// Tells CAF of the messages that may cross the wire.
void add_wire_messages(caf::actor_system_config& config);

/// Worker to the manager, which passes it on to the scheduler service. A repeat replaces the worker's earlier entry.
struct Hello {
  std::string protocol;
  std::string name;
  /// A WorkerActor, if the protocol is the same.
  caf::actor worker;
};

struct Welcome {
  /// Why it may not join, or empty.
  std::string refusal;
  std::string identity;
  /// A PeerListener. When it ends or cannot be reached, the worker joins again.
  caf::actor service;
};

/// Worker to each scheduler service, after every change. Safe to repeat.
struct PeersJoined {
  caf::actor worker;
  std::vector<std::string> identities;
};

/// Scheduler service to worker, for each epoch. It ends that sender's earlier scheduler there. Safe to repeat.
struct HostScheduler {
  /// The sender's identity.
  std::string identity;
  Epoch epoch = 0;
  /// Without extenders' keys: only the leader calls them.
  Shared<SchedulerConfig> config;
  ProposalListener binder;
};

struct Hosted {
  PodSchedulerActor scheduler;
};

using WorkerEndpoint = Actor<caf::result<Welcome>(Hello)>;
using PeerListener = Actor<caf::result<void>(PeersJoined)>;
using SchedulerHost = Actor<caf::result<Hosted>(HostScheduler)>;

TROUPE_WIRE_MESSAGE(Hello)
TROUPE_WIRE_MESSAGE(Welcome)
TROUPE_WIRE_MESSAGE(PeersJoined)
TROUPE_WIRE_MESSAGE(HostScheduler)
TROUPE_WIRE_MESSAGE(Hosted)

}  // namespace troupe

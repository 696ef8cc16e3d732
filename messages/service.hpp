#pragma once

#include "core/config_file/live_config.hpp"
#include "messages/scheduling_actors.hpp"
#include "messages/workers.hpp"

namespace troupe {

// The scheduler service. The manager passes GetConfig and ConfigChange on to it.

/// The reply is the config in force. Safe to repeat.
struct GetConfig {};

// ConfigChange, in live_config.hpp, puts another config's profiles and extenders in force. The reply comes once every
// new attempt uses them. Safe to repeat.

struct ConfigInForce {
  enum class Outcome : std::uint8_t { accepted, invalid, stale, unavailable };

  Shared<SchedulerConfig> config;
  Outcome outcome = Outcome::accepted;
  /// Why the requested config was not applied.
  std::string refusal;
};

using ConfigListener = Actor<caf::result<ConfigInForce>(GetConfig), caf::result<ConfigInForce>(ConfigChange)>;

/// Manager to scheduler service, for each epoch. The schedulers end with the dispatcher. Not safe to repeat.
struct StartSchedulers {
  Epoch epoch = 0;
  unsigned restarts = 0;
  Shared<SchedulerConfig> config;
  DispatcherActor dispatcher;
  ProposalListener binder;
};

using SchedulerServiceActor =
    Actor<caf::result<void>(StartSchedulers)>::extend_with<ConfigListener, WorkerEndpoint, PeerListener>;

/// Scheduler service to manager: start a new epoch on this config, and then reply. Safe to repeat.
struct RestartScheduling {
  Shared<SchedulerConfig> initial;
  Shared<SchedulerConfig> config;
};

/// Scheduler service to manager, and on to the election: keep this record of a config on the Lease. The reply comes
/// once it is written, and is the error or empty. Safe to repeat.
struct KeepOnLease {
  std::string record;
};

using LeaseKeeper = Actor<caf::result<std::string>(KeepOnLease)>;
using RestartListener = Actor<caf::result<void>(RestartScheduling)>::extend_with<LeaseKeeper>;

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(GetConfig)
TROUPE_LOCAL_MESSAGE(ConfigChange)
TROUPE_LOCAL_MESSAGE(ConfigInForce)
TROUPE_LOCAL_MESSAGE(StartSchedulers)
TROUPE_LOCAL_MESSAGE(RestartScheduling)
TROUPE_LOCAL_MESSAGE(KeepOnLease)

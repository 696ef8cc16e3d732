#pragma once

#include "messages/scheduling.hpp"
#include "messages/workers.hpp"

namespace troupe {

// The scheduler service. The manager passes GetConfig and Reconfigure on to it.

/// The reply is the config in force. Safe to repeat.
struct GetConfig {};

/// Puts another config's profiles and extenders in force or, without one, the initial config's. The reply comes once
/// every new attempt uses them. Safe to repeat.
struct Reconfigure {
  std::optional<std::string> json;
};

struct ConfigInForce {
  Shared<SchedulerConfig> config;
  /// Why the config that was asked for is not, or empty.
  std::string refusal;
};

using ConfigListener = Actor<caf::result<ConfigInForce>(GetConfig), caf::result<ConfigInForce>(Reconfigure)>;

/// Manager to scheduler service, for each epoch. The schedulers end with the dispatcher. Not safe to repeat.
struct StartSchedulers {
  Epoch epoch = 0;
  unsigned restarts = 0;
  Shared<SchedulerConfig> config;
  DispatcherActor dispatcher;
  ProposalListener binder;
};

using SchedulerServiceActor =
    Actor<caf::result<void>(StartSchedulers)>::extend_with<ConfigListener, Doorway, PeerListener>;

/// Scheduler service to manager: start a new epoch on this config, and then reply. Safe to repeat.
struct RestartScheduling {
  Shared<SchedulerConfig> config;
};

using RestartListener = Actor<caf::result<void>(RestartScheduling)>;

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(GetConfig)
TROUPE_LOCAL_MESSAGE(Reconfigure)
TROUPE_LOCAL_MESSAGE(ConfigInForce)
TROUPE_LOCAL_MESSAGE(StartSchedulers)
TROUPE_LOCAL_MESSAGE(RestartScheduling)

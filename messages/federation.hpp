#pragma once

#include "core/federation/members.hpp"
#include "core/federation/type_config.hpp"
#include "messages/api.hpp"

namespace troupe {

/// Member controller to scheduling manager, and on to the propagators, after each change. Safe to repeat.
struct MemberRoll {
  std::vector<MemberState> members;
  /// By name, for those whose configuration is usable.
  std::map<std::string, ApiActor> adapters;
};

using RollListener = Actor<caf::result<void>(MemberRoll)>;

/// Propagator to a kind's scheduler, which adds the preference and passes it on to the plugin. Safe to repeat.
struct Review {
  std::string federated_kind;
  Document target;
  /// Its FederatedNamespace, or null JSON.
  Document space;
  Shared<MemberRoll> roll;
  /// For each member that has been listed, its managed copy or null JSON.
  std::map<std::string, Document> copies;
  Document preference;
};

struct Ruling {
  /// The target as it should be, or null JSON if it is right.
  Document planned;
  /// False if too little is known to plan. Its placement may then be out of date, so no copy may be deleted.
  bool is_decided = true;
  /// To be reviewed again, even if nothing changes.
  bool needs_recheck = false;
};

using PluginActor = Actor<caf::result<Ruling>(Review)>;

/// A kind's scheduler to a propagator: review this object again, or all if the key is empty. Safe to repeat.
struct Reconsider {
  std::string key;
};

using PropagatorActor =
    Actor<caf::result<void>(Reconsider), caf::result<void>(Tick)>::extend_with<RollListener, ObjectListener>;

/// Scheduling manager to a kind's scheduler. It replaces the plugin of that type config, and a null propagator only
/// stops it. Safe to repeat.
struct SetPlugin {
  std::string type_config;
  std::string federated_kind;
  PropagatorActor propagator;
};

using KindSchedulerActor = Actor<caf::result<void>(SetPlugin)>::extend_with<PluginActor, ObjectListener>;

using SchedulingManagerActor = Actor<caf::result<void>(Tick)>::extend_with<RollListener, ObjectListener>;
using MemberControllerActor = Actor<caf::result<void>(Tick)>::extend_with<ObjectListener>;
using FederationActor = Actor<caf::result<void>(Tick)>;

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(MemberRoll)
TROUPE_LOCAL_MESSAGE(Review)
TROUPE_LOCAL_MESSAGE(Ruling)
TROUPE_LOCAL_MESSAGE(Reconsider)
TROUPE_LOCAL_MESSAGE(SetPlugin)

#pragma once

#include "core/federation/members.hpp"
#include "core/federation/type_config.hpp"
#include "messages/api.hpp"

namespace troupe {

/// All member clusters. Member controller to scheduling manager to propagators, after each change. Safe to repeat.
struct MemberList {
  std::vector<MemberState> members;
  /// By cluster name, for the clusters whose configuration is valid.
  std::map<std::string, ApiActor> adapters;
};

using MemberListListener = Actor<caf::result<void>(MemberList)>;

/// Asks for a plan. Propagator to a kind's scheduler, which adds the preference and calls its plugin. Safe to repeat.
struct PlanRequest {
  std::string federated_kind;
  Document target;
  /// The target's FederatedNamespace, or null JSON.
  Document space;
  Shared<MemberList> roll;
  /// For each member cluster that has been listed, its managed copy or null JSON.
  std::map<std::string, Document> copies;
  Document preference;
};

struct PlanResult {
  /// The target with the new plan, or null JSON if it needs no update.
  Document planned;
  /// False if too little is known to plan. The placement may then be stale, so no copy may be deleted.
  bool is_decided = true;
  /// Requeue the object after a while, even if nothing changes.
  bool needs_recheck = false;
};

using PluginActor = Actor<caf::result<PlanResult>(PlanRequest)>;

/// A kind's scheduler to a propagator: requeue this object, or all objects if the key is empty. Safe to repeat.
struct RequeueObject {
  std::string key;
};

using PropagatorActor =
    Actor<caf::result<void>(RequeueObject), caf::result<void>(Tick)>::extend_with<MemberListListener, ObjectListener>;

/// Scheduling manager to a kind's scheduler: start or replace the plugin for that FederatedTypeConfig, or stop it if
/// `propagator` is null. Safe to repeat.
struct SetPlugin {
  std::string type_config;
  std::string federated_kind;
  PropagatorActor propagator;
};

using KindSchedulerActor = Actor<caf::result<void>(SetPlugin)>::extend_with<PluginActor, ObjectListener>;

using SchedulingManagerActor = Actor<caf::result<void>(Tick)>::extend_with<MemberListListener, ObjectListener>;
using MemberControllerActor = Actor<caf::result<void>(Tick)>::extend_with<ObjectListener>;
using FederationActor = Actor<caf::result<void>(Tick)>;

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(MemberList)
TROUPE_LOCAL_MESSAGE(PlanRequest)
TROUPE_LOCAL_MESSAGE(PlanResult)
TROUPE_LOCAL_MESSAGE(RequeueObject)
TROUPE_LOCAL_MESSAGE(SetPlugin)

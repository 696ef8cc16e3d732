#pragma once

#include <functional>

#include "actors/api_calls.hpp"
#include "messages/control.hpp"
#include "messages/federation.hpp"
#include "runtime/environment.hpp"

namespace troupe {

struct FederationOptions {
  /// The namespace of the FederatedTypeConfigs, the KubeFedClusters and their Secrets.
  std::string ns;
  /// Keep federation off while KubeFed's controller manager holds its leader election lock.
  bool yields = true;

  /// Throws InputError.
  std::function<ApiActor(caf::actor_system&, const std::string& name, const MemberAccess&)> spawn_member;
};

struct FederationContext {
  Environment* environment = nullptr;
  FederationOptions options;
  ApiActor host;
  RecorderActor recorder;
};

inline constexpr std::string_view federation_name = "federation";
inline constexpr std::string_view member_controller_name = "member-controller";
inline constexpr std::string_view scheduling_manager_name = "scheduling-manager";

FederationActor spawn_federation(caf::actor_system& system, const FederationContext& context);
MemberControllerActor spawn_member_controller(caf::actor_system& system, const FederationContext& context,
                                              const MemberListListener& listener);
SchedulingManagerActor spawn_scheduling_manager(caf::actor_system& system, const FederationContext& context);
KindSchedulerActor spawn_replica_scheduler(caf::actor_system& system, const FederationContext& context);
PluginActor spawn_replica_plugin(caf::actor_system& system, Environment& environment);

/// A propagator's settings. Any change to them restarts the propagator.
struct PropagatorConfig {
  TypeConfig type;
  /// The FederatedNamespace type, for a namespaced target. Without it, objects are planned but not propagated.
  std::optional<ApiType> spaces;
  /// Null unless the type is registered for scheduling.
  PluginActor scheduler;

  bool propagates() const { return !type.target.namespaced || spaces; }

  bool operator==(const PropagatorConfig&) const = default;
};

PropagatorActor spawn_propagator(caf::actor_system& system, const FederationContext& context,
                                 const PropagatorConfig& charter);

}  // namespace troupe

#pragma once

#include "adapters/kube/connection.hpp"
#include "core/config/config.hpp"
#include "core/federation/members.hpp"
#include "messages/api.hpp"
#include "runtime/environment.hpp"

namespace troupe {

/// `name` identifies the API server in logs. Writes that need the Lease fail after `environment.writes_until`.
ApiActor spawn_api_adapter(caf::actor_system& system, Environment& environment, std::string name, Connection connection,
                           const ClientConfig& limits);

/// Throws InputError.
Connection connection_to(const MemberAccess& access);

}  // namespace troupe

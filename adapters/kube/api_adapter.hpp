#pragma once

#include "adapters/kube/connection.hpp"
#include "core/config/config.hpp"
#include "core/federation/members.hpp"
#include "messages/api.hpp"
#include "runtime/environment.hpp"

namespace troupe {

/// `name` is the server's in log lines. Its writes obey the environment's permit.
ApiActor spawn_api_adapter(caf::actor_system& system, Environment& environment, std::string name, Connection connection,
                           const ClientConfig& limits);

/// Throws InputError.
Connection connection_to(const MemberAccess& access);

}  // namespace troupe

#pragma once

#include "actors/controller.hpp"
#include "messages/quota.hpp"

namespace troupe {

QuotaControllerActor spawn_quota_controller(caf::actor_system& system, const ControllerContext& context,
                                            const std::vector<QuotaDecorator>& decorators);
ProfileControllerActor spawn_profile_controller(caf::actor_system& system, const ControllerContext& context);

}  // namespace troupe

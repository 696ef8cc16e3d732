#pragma once

#include "actors/controller.hpp"
#include "messages/queues.hpp"

namespace troupe {

inline constexpr std::string_view queue_controller_name = "queue-controller";

QueueControllerActor spawn_queue_controller(caf::actor_system& system, const ControllerContext& context);
QueueActor spawn_queue(caf::actor_system& system, const ControllerContext& context);
GroupControllerActor spawn_group_controller(caf::actor_system& system, const ControllerContext& context,
                                            GroupStatusRule next_status);

}  // namespace troupe

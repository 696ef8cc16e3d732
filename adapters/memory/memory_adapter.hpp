#pragma once

#include "adapters/memory/embedded_cluster.hpp"
#include "messages/cluster.hpp"

namespace troupe {

/// The cluster must outlive the actor. After changing it from outside, send the actor a Tick.
ClusterActor spawn_memory_adapter(caf::actor_system& system, EmbeddedCluster& cluster);

}  // namespace troupe

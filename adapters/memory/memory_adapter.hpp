#pragma once

#include "adapters/extender/extender_client.hpp"
#include "adapters/memory/embedded_cluster.hpp"
#include "messages/cluster.hpp"

namespace troupe {

/// After changing the cluster from outside, send the actor a Tick. The cluster must outlive the actor.
/// Extenders are asked to judge nodes and never to bind: that would act on a real cluster.
ClusterActor spawn_memory_adapter(caf::actor_system& system, EmbeddedCluster& cluster, TransportFactory connect);

}  // namespace troupe

#pragma once

#include <functional>

#include "adapters/kube/transport.hpp"
#include "messages/cluster.hpp"
#include "runtime/environment.hpp"

namespace troupe {

/// Returns the function that spawns the adapter. A restarted adapter resumes the unfinished binds and evictions.
std::function<ClusterActor(caf::actor_system&)> kube_adapter_factory(Connection connection,
                                                                     const SchedulerConfig& config,
                                                                     Environment& environment,
                                                                     TransportFactory make_transport);

}  // namespace troupe

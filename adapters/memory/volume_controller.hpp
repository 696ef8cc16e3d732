#pragma once

#include "adapters/cache/object_cache.hpp"

namespace troupe {

// Kubernetes' volume controller and every provisioner, for the embedded cluster. Provisioning always succeeds.

/// Binds or provisions every claim that does not wait for a pod.
void settle_claims(ObjectCache& cache);

void bind_claim(ObjectCache& cache, Claim claim, Volume volume);

/// Makes a volume for the claim's selected node, or for any node that its class allows, if the class can.
void provision(ObjectCache& cache, const Claim& claim);

}  // namespace troupe

#pragma once

#include "tests/faults/api_server.hpp"

// The invariants of ResourceClaims. Each throws if it does not hold.

namespace troupe::test {

/// No device is allocated twice, and no allocated claim lacks its finalizer.
void check_allocations(const ApiServer& server);
/// For a pod that has just been bound: each of its claims is allocated on its node, and reserved for it.
void check_claims_of(const ApiServer& server, const Json& pod);
/// At rest, no device is held for a pod that is not bound.
void check_claims_at_rest(const ApiServer& server);

}  // namespace troupe::test

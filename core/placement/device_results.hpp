#pragma once

#include "core/ledger/ledger.hpp"
#include "core/placement/device_allocator.hpp"

// Turns what the allocator has picked into the objects that are written.

namespace troupe {

/// `picks` are those of one claim.
Allocation allocation_of(const Ledger& ledger, const ResourceClaim& claim, std::span<const DeviceAllocator::Pick> picks,
                         NodeId row);
/// The claim to create for the pod's extended resources.
ResourceClaim extended_claim_of(const Ledger& ledger, const Pod& pod, std::span<const DeviceAllocator::Pick> picks);

}  // namespace troupe

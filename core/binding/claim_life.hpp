#pragma once

#include "core/binding/writes.hpp"

// What troupe's writes and Kubernetes' controller do to a ResourceClaim. The adapters and a forecast must agree on
// that.

namespace troupe {

struct WrittenClaim {
  /// Absent if it is deleted, or does not exist.
  std::optional<ResourceClaim> claim;
  /// Why the write cannot be made, in which case `claim` is as it was.
  std::string failure;
};

/// `stored` is the claim of the write's name as it is now, or null. A claim that the write creates has no UID.
WrittenClaim after_write(const ClaimWrite& write, const ResourceClaim* stored);
/// Once the pod has ended. Absent if the claim goes with the pod, which owns it.
std::optional<ResourceClaim> after_end_of(const Pod& pod, ResourceClaim claim);
/// The claim that the controller would make for a pod in the place of the one that owned it.
ResourceClaim remade_for(const Pod& pod, const ResourceClaim& earlier);
/// As it is once the drivers have met its binding conditions.
ResourceClaim as_attached(ResourceClaim claim);

}  // namespace troupe

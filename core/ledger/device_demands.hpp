#pragma once

#include "core/ledger/claim_usage.hpp"
#include "core/ledger/gpu_models.hpp"
#include "core/model/interner.hpp"

namespace troupe {

/// Works a pod's claims, and what they would cost, into its Demand. All that compares demands then tells pods apart by
/// their devices too.
class DeviceDemands {
 public:
  /// The references must outlive it.
  DeviceDemands(const ObjectStore& store, const DeviceInventory& devices, const ClaimUsage& claims,
                const GpuModels& models)
      : store_{store}, devices_{devices}, claims_{claims}, models_{models} {}

  /// The pod itself if there is nothing to add. One that waits for a claim to exist comes back as gated.
  Shared<Pod> resolve(const Shared<Pod>& pod, bool is_waiting);
  /// Why the pod is not queued yet, or empty.
  std::string missing_claim_of(const Pod& pod) const;

 private:
  std::optional<ClaimSpec> extended_claim_of(const Pod& pod) const;
  std::optional<Hold> hold_for(const Pod& pod, const ClaimSpec& spec, const std::string& name) const;
  std::optional<Hold> hold_for_fraction(const Pod& pod, const ClaimSpec* extended) const;

  const ObjectStore& store_;
  const DeviceInventory& devices_;
  const ClaimUsage& claims_;
  const GpuModels& models_;
  Interner<DeviceDemand> needs_;
  Interner<Demand> demands_;
};

/// For a DeviceMatcher's problem or error.
inline std::string selector_fault(const std::string& fault, std::string_view ns, std::string_view claim) {
  return fault.starts_with("selector") ? cat("claim ", ns, "/", claim, ": ", fault) : fault;
}

}  // namespace troupe

#pragma once

#include "core/ledger/device_inventory.hpp"
#include "core/ledger/gpu_models.hpp"

// What devices count as in Queues and quotas, under Volcano's keys and their class's extended resource.

namespace troupe {

/// Adds one device, or a share of it.
void add_charge(const DeviceClass& device_class, const DeviceShape& shape, const Consumption& consumed, Amounts& sum);
void add_charge(const ObjectStore& store, const DeviceInventory& devices, const ClaimSpec& spec,
                const Allocation& allocation, Amounts& sum);
/// The pod's requests, less those that a claim is to meet on that node.
Amounts plain_requests_on(const DeviceInventory& devices, const Demand& demand, const Node& node);
/// For a pod with no node. `own` are the claims that only it would pay for, but not one for its extended resources.
Charges charges_before_placement(const ObjectStore& store, const DeviceInventory& devices, const GpuModels& models,
                                 const Pod& pod, std::span<const ClaimSpec* const> own, const ClaimSpec* extended);
/// What the usable devices of the pools add to the cluster: those local to `node`, or with none the others.
Amounts device_totals(const ObjectStore& store, const DeviceInventory& devices,
                      std::span<const DevicePool* const> pools, const std::string& node);

void add_amounts(const Amounts& more, Amounts& sum, std::int64_t times = 1);

}  // namespace troupe

#pragma once

#include <nlohmann/json.hpp>

#include "core/model/devices.hpp"
#include "core/model/pod.hpp"

namespace troupe {

/// A claim that `owner` controls, without its status.
nlohmann::ordered_json encode_claim(const ResourceClaim& claim, const std::string& owner);

/// `now` is written only if there are binding conditions, whose timeout runs from it.
nlohmann::ordered_json encode_allocation(const Allocation& allocation, const ClaimSpec& spec, WallTime now);
/// What an allocation's result says of the device and the share.
nlohmann::ordered_json encode_result(const DeviceResult& result);
nlohmann::ordered_json encode_consumer(const ClaimConsumer& pod);

nlohmann::ordered_json encode_requirement(const Requirement& requirement);

/// The pod's `status.extendedResourceClaimStatus`.
nlohmann::ordered_json encode_extended_status(const Pod& pod, const ResourceClaim& claim);

}  // namespace troupe

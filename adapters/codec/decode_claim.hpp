#pragma once

#include "adapters/codec/field.hpp"
#include "core/model/devices.hpp"

namespace troupe {

inline constexpr std::string_view claim_finalizer = "resource.kubernetes.io/delete-protection";
inline constexpr std::string_view extended_claim_annotation = "resource.kubernetes.io/extended-resource-claim";

/// From the `spec` of a ResourceClaim, or the one in a template. Throws FieldError.
ClaimSpec decode_claim_spec(const Field& spec);

/// A placeholder for a claim that cannot be read. It is never allocated, but holds the devices that it has.
ResourceClaim salvage_resource_claim(const Field& object, const FieldError& error);

/// A pod's claims and its GPU fraction. Sets `hold` if the fraction cannot be read. Throws FieldError.
PodDevices decode_pod_devices(const Field& pod, std::optional<Hold>& hold);

}  // namespace troupe

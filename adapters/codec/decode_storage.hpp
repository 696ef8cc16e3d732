#pragma once

#include "adapters/codec/field.hpp"
#include "core/model/storage.hpp"

namespace troupe {

// Each leaves the name and the namespace to its caller, and throws FieldError.

Claim decode_claim(const Field& object);
Volume decode_volume(const Field& object);
StorageClass decode_storage_class(const Field& object);
CsiNode decode_csi_node(const Field& object);
CsiDriver decode_csi_driver(const Field& object);
StorageCapacity decode_storage_capacity(const Field& object);
VolumeAttachment decode_volume_attachment(const Field& object);

/// The class that a claim or a volume names. Nothing if it leaves that to the default.
std::optional<std::string> storage_class_of(const Field& object);

}  // namespace troupe

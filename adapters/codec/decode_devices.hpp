#pragma once

#include "adapters/codec/field.hpp"
#include "core/model/devices.hpp"

namespace troupe {

/// Placeholders for objects that cannot be read. They offer no device.
DeviceClass salvage_device_class(const FieldError& error);
ResourceSlice salvage_resource_slice(const Field& object);

// Claims have these parts too. All throw FieldError.

/// The CEL expressions. Sets `unsupported` if a selector has another form.
std::vector<std::string> decode_device_selectors(const Field& selectors, std::string& unsupported);
/// Nothing unless it is NoSchedule or NoExecute.
std::optional<TaintEffect> decode_device_effect(const Field& effect);
/// A map of quantities, in thousandths.
FlatMap<std::int64_t> decode_device_amounts(const Field& map);
/// Throws if two items of the list have the same `name`, or one has none.
void require_unique_names(const Field& list);

}  // namespace troupe

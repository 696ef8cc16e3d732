#pragma once

#include <nlohmann/json_fwd.hpp>

#include "adapters/codec/field.hpp"
#include "core/binding/object_call.hpp"

namespace troupe {

// Volcano's objects and the scheduler-plugins PodGroup. Each decoder leaves who the object is to its caller, and throws
// FieldError.

Queue decode_queue(const Field& object);
Group decode_group(const Field& object);
Command decode_command(const Field& object);
Membership decode_membership(const Field& metadata);

/// The status of a Queue or a PodGroup of either kind, as a merge patch would set it.
nlohmann::json encode_status(const Object& object);

}  // namespace troupe

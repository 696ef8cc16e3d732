#pragma once

#include "adapters/codec/field.hpp"
#include "core/model/pod_spec.hpp"

namespace troupe {

/// The object's controller, from its metadata.
Owner decode_owner(const Field& metadata);

/// Reads a Pod or a pod template. Throws FieldError, and `into` then holds what was read so far: the pod's identity and
/// node are read first, its resources next.
void decode_pod(const Field& object, PodSpec& into);

}  // namespace troupe

#pragma once

#include "adapters/codec/field.hpp"
#include "core/model/pod_spec.hpp"

namespace troupe {

// Other schedulers' ways to ask for a gang, a network topology or a part of a GPU. troupe places nothing that has one.

/// For a pod or a pod template, given what has been read of it. Throws FieldError.
std::optional<Hold> hold_by_marks(const Field& object, const PodSpec& read);

/// The fields and annotations of a PodGroup that troupe would have to ignore, or empty. Throws FieldError.
std::string unsupported_in_group(const Field& object);

/// Whether scheduling reads the annotation as such a mark.
bool is_unsupported_mark(std::string_view annotation);

}  // namespace troupe

#pragma once

#include "adapters/codec/field.hpp"
#include "core/model/pod_group.hpp"
#include "core/model/pod_spec.hpp"

namespace troupe {

// Ways to ask for something that troupe lacks. It places nothing that has one.

/// For a pod or a pod template, given what has been read of it. Throws FieldError.
std::optional<Hold> hold_by_marks(const Field& object, const PodSpec& read);

/// Notes a field or an annotation of the PodGroup that troupe would have to ignore.
void mark_unsupported(PodGroup& group, std::string_view key);

/// For a PodGroup that is not Koordinator's own. Throws FieldError.
void refuse_bundle(const Field& object, PodGroup& group);

/// The annotations and labels of a pod, a PodGroup or a Queue that its own scheduler acts on and troupe does not.
std::vector<std::string_view> ignored_marks(const Field& object);

}  // namespace troupe

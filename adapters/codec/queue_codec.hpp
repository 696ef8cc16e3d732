#pragma once

#include <nlohmann/json_fwd.hpp>

#include "adapters/codec/field.hpp"
#include "core/binding/object_call.hpp"

namespace troupe {

/// A resource list without its negative quantities. Throws FieldError.
Amounts decode_amounts(const Field& list);

/// The annotation, or else the label.
Field mark_of(const Field& metadata, std::string_view key);

// These add to `flaws` what they cannot read, and take it for absent.
Protection decode_protection(const Field& metadata, std::vector<Flaw>& flaws);
std::optional<Duration> decode_max_wait(const Field& metadata, std::vector<Flaw>& flaws);
std::optional<Duration> decode_time_limit(const Field& metadata, std::vector<Flaw>& flaws);

inline WallTime creation_of(const Field& object) {
  return object["metadata"]["creationTimestamp"].time().value_or(WallTime{});
}

/// Those of the annotations that troupe writes in which the two differ.
nlohmann::json encode_annotations(const Queue& before, const Queue& after);

/// The status of a Queue or a PodGroup, as a merge patch would set it.
nlohmann::json encode_status(const Object& object);

}  // namespace troupe

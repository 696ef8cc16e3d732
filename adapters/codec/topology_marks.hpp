#pragma once

#include "adapters/codec/dialects/dialect_codec.hpp"

// The annotations that ask for closeness on a gang of any dialect. All here throws FieldError.

namespace troupe {

/// Sets the pod's `topology`. Throws UnreadableMark.
void decode_pod_topology(const PodMarks& marks, Membership& says);

/// Whether it has Kueue's topology annotations, and Kueue has not admitted it and so placed it already.
bool asks_kueue_for_topology(const Field& annotations);

/// Adds what Koordinator's annotation on a PodGroup asks.
void decode_group_topology(const Field& object, PodGroup& group);

/// Sets the pod's `rank` and `job_index`.
void decode_rank(const Field& metadata, Pod& pod);

}  // namespace troupe

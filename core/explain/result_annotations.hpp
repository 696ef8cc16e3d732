#pragma once

#include "core/explain/attempt_record.hpp"

namespace troupe {

inline constexpr std::string_view result_prefix = "kube-scheduler-simulator.sigs.k8s.io/";

/// The API server's limit on one object's annotations, keys and values together.
inline constexpr std::size_t annotation_bytes = 262'144;

/// kube-scheduler-simulator's annotations for an attempt, with history. `existing` is the pod's current annotations.
/// To fit the size limit, old history is dropped first, then nodes. Empty if they cannot fit at all.
Labels result_annotations(const AttemptRecord& record, const Labels& existing);

}  // namespace troupe

#pragma once

#include "core/explain/attempt_record.hpp"

namespace troupe {

inline constexpr std::string_view result_prefix = "kube-scheduler-simulator.sigs.k8s.io/";

/// The API server's limit on one object's annotations, keys and values together.
inline constexpr std::size_t annotation_bytes = 262'144;

/// kube-scheduler-simulator's annotations for a recorded attempt, its history included, given all that the pod has.
/// Old history goes first to make them fit, and then nodes. Empty if they cannot fit at all.
Labels result_annotations(const AttemptRecord& record, const Labels& existing);

}  // namespace troupe

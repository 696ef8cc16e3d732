#pragma once

#include "adapters/manifests/manifest.hpp"
#include "core/admission/admission.hpp"

// The kinds that only `simulate` reads. Both functions throw FieldError.

namespace troupe {

WorkloadResource decode_workload(WorkloadKind kind, const Manifest& manifest, const Field& object);

void add_rule(RuleKind kind, const Manifest& manifest, const Field& object, AdmissionRules& rules);

}  // namespace troupe

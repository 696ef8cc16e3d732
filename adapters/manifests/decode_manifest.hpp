#pragma once

#include "adapters/manifests/manifest.hpp"
#include "core/admission/admission.hpp"

namespace troupe {

/// Throws FieldError.
void add_rule(RuleKind kind, const Manifest& manifest, const Field& object, AdmissionRules& rules);

}  // namespace troupe

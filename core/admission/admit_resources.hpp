#pragma once

#include "core/admission/admission.hpp"

namespace troupe {

/// Fills in missing requests and limits, then checks them.
void admit_resources(PodSpec& spec, std::span<const ContainerLimits> ranges);

/// Gives containers the requests that their limits imply, and checks nothing.
void default_requests(PodSpec& spec);

}  // namespace troupe

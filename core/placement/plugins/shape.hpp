#pragma once

#include "core/config/setting.hpp"
#include "core/placement/scan.hpp"

namespace troupe {

/// The score for each percentage of use, from a list of `utilization` and `score`. Throws FieldError.
RatioTable read_shape(const Setting& points);

}  // namespace troupe

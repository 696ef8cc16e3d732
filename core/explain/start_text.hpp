#pragma once

#include "core/explain/forecast.hpp"
#include "core/placement/profile.hpp"

namespace troupe {

/// Such as "expected in about 3 h, when research/train-7 ends".
std::string start_text(const StartEstimate& estimate, WallTime now);

/// For a pending pod to which the forecast gives no start: why not.
std::string no_start_text(const Ledger& ledger, const Profile& profile, const PodRecord& record,
                          const Forecast& forecast, WallTime now);

}  // namespace troupe

#pragma once

#include "core/status/quota_reports.hpp"
#include "runtime/object_gauges.hpp"

namespace troupe {

/// The gauges for one quota, under Koordinator's names and labels. The decorators must have been applied to `report`.
ObjectGauges::GaugeHandle post_quota_gauges(ObjectGauges& board, QuotaReport report);

}  // namespace troupe

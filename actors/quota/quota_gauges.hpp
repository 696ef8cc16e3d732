#pragma once

#include "core/status/quota_reports.hpp"
#include "runtime/gauge_board.hpp"

namespace troupe {

/// The gauges for one quota, under Koordinator's names and labels. The decorators must have been applied to `report`.
GaugeBoard::Notice post_quota_gauges(GaugeBoard& board, QuotaReport report);

}  // namespace troupe

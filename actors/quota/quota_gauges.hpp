#pragma once

#include "core/status/quota_reports.hpp"
#include "runtime/gauge_board.hpp"

namespace troupe {

/// Koordinator's gauges for one quota, under its names and labels. `report` has been through the decorators already.
GaugeBoard::Notice post_quota_gauges(GaugeBoard& board, QuotaReport report);

}  // namespace troupe

#pragma once

#include "core/planning/planner.hpp"

namespace troupe {

/// For a queued request whose plan failed and was undone. Leaves the plan one decision for each member, none with a
/// node, each with the reason that autoscalers go by. The first is the most telling.
void describe_failure(const Ledger& ledger, const Request& request, Plan& plan);

}  // namespace troupe

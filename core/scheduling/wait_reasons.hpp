#pragma once

#include "core/planning/planner.hpp"
#include "core/scheduling/scale_up_budget.hpp"

namespace troupe {

/// For a queued request whose plan failed and was undone. Leaves the plan one decision for each member, none with a
/// node, each with the reason that autoscalers go by. The first is the most telling. Returns what they ask nodes for.
Resources describe_failure(const Ledger& ledger, const Request& request, Plan& plan, const ScaleUpBudget& budget,
                           std::size_t pool);

/// The request's pool in a ScaleUpBudget.
std::size_t scale_up_pool(const Ledger& ledger, const Profiles& profiles, const Request& request);

}  // namespace troupe

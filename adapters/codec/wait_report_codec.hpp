#pragma once

#include <nlohmann/json.hpp>

#include "core/explain/dry_run_tally.hpp"
#include "core/explain/wait_report.hpp"
#include "core/planning/gang_topology.hpp"

namespace troupe {

// The replies of the explain and trial routes.

nlohmann::ordered_json encode_wait_report(const WaitReport& report);

/// `nodes`, with at most `most` of them: `chosen`, the best, and some for each reason. `feasible` and `refusals` count
/// all.
nlohmann::ordered_json encode_verdicts(const Explanation& explanation, const std::string& chosen, std::size_t most);

nlohmann::ordered_json encode_trial(const DryRunTally& tally);

nlohmann::ordered_json encode_span(const Span& span);

}  // namespace troupe

#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/table.hpp"
#include "core/replay/replay_figures.hpp"

namespace troupe {

/// The figures of one replay, or of several to set side by side, each with its column's title.
using Compared = std::vector<std::pair<std::string, const ReplayFigures*>>;

/// A table for the cluster and one for each queue. Each has a header row.
std::vector<std::vector<Cells>> figure_tables(const Compared& replays);
void print_figures(const Compared& replays, std::ostream& out);

/// The members `from`, `to`, `cluster` and `queues`.
nlohmann::ordered_json encode_figures(const ReplayFigures& figures);

/// One page with the tables and plots, which loads nothing and runs no script.
std::string html_report(const Compared& replays);

}  // namespace troupe

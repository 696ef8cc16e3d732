#include "cli/future.hpp"
#include "cli/report.hpp"
#include "cli/tree_tables.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

void simulate(const SimulateOptions& options, std::ostream& out, std::ostream& notes) {
  Inventory inventory;
  read_input(inventory, options.files, notes);
  Future future{inventory, offline_config(options.config, options.evict, inventory), options.explain, notes,
                [&](const Future& start) {
                  for (const auto& note : start.scenario.notes()) notes << printable(note) << '\n';
                }};
  if (options.output == OutputFormat::yaml) {
    print_final_state(future, out);
    return;
  }
  const auto& cache = future.cluster.cache();
  Ledger ledger{{.quota = future.config->quota}};
  const bool shows_queues = options.output == OutputFormat::table && !cache.list(Kind::queue).empty();
  auto report = Report::of(future.unbound, future.cluster, ledger, options.explain);
  const bool has_forecast =
      report.pending() > 0 && std::ranges::any_of(future.scenario.items(), [](const Scenario::Item& item) {
        return item.object && tells_a_run_time(*item.object);
      });
  if (shows_queues || has_forecast || (cache.access.absent & quota_kinds) == 0) fill(ledger, cache, future.end);
  const auto forecast = has_forecast ? Forecast{ledger, *future.config, future.end} : Forecast{};
  report.add_starts(forecast, future.end);
  (options.output == OutputFormat::json ? print_json : print_table)(report, out);
}

}  // namespace troupe

#include "cli/future.hpp"
#include "cli/report.hpp"
#include "cli/tree_tables.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

void simulate(const SimulateOptions& options, std::ostream& out, std::ostream& notes) {
  Inventory inventory;
  inventory.given_kubernetes_version = options.kubernetes_version;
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
  const auto is_of_gang = [](const Scenario::Item& item) {
    const auto* pod = item.object ? as<Pod>(*item.object) : nullptr;
    return item.manifest->is_pod_group() || (pod && pod->membership->names_a_group());
  };
  const bool shows_gangs =
      options.output == OutputFormat::table && std::ranges::any_of(future.scenario.items(), is_of_gang);
  if (shows_queues || shows_gangs || (cache.access.absent & quota_kinds) == 0) fill(ledger, cache, future.end);
  auto report = Report::of(future.unbound, future.cluster, ledger, options.explain);
  const auto forecast = report.pending() > 0 ? future.forecast() : Forecast{};
  report.skipped_kinds = inventory.skipped_kinds();
  report.add_starts(forecast, future.start);
  (options.output == OutputFormat::json ? print_json : print_table)(report, out);
}

}  // namespace troupe

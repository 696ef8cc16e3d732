#include "cli/future.hpp"
#include "cli/report.hpp"
#include "cli/tree_tables.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {
namespace {

bool bears_on_topology(const Scenario::Item& item) {
  if (!item.object) return false;
  const auto* pod = as<Pod>(*item.object);
  const auto* group = as<PodGroup>(*item.object);
  return (bit_of(kind_of(*item.object)) & network_kinds) != 0 || (pod && pod->membership->topology) ||
         (group && (group->spec.root.topology || !group->spec.root.children.empty()));
}

}  // namespace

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
  const bool shows_spans = std::ranges::any_of(future.scenario.items(), bears_on_topology);
  if (shows_queues || shows_gangs || shows_spans || (cache.access.absent & quota_kinds) == 0)
    fill(ledger, cache, future.end);
  for (const auto& [object, message] : ledger.networks().faults())
    notes << printable(cat("warning: ", info_of(kind_of(object)).name, " ", key_of(object), ": ", message)) << '\n';
  auto report = Report::of(future.unbound, future.cluster, ledger, options.explain);
  const auto forecast = report.pending() > 0 ? future.forecast() : Forecast{};
  report.skipped_kinds = inventory.skipped_kinds();
  report.add_starts(forecast, future.start);
  (options.output == OutputFormat::json ? print_json : print_table)(report, out);
}

}  // namespace troupe

#include <iostream>

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "adapters/codec/limits.hpp"
#include "adapters/codec/yaml_writer.hpp"
#include "adapters/manifests/final_state.hpp"
#include "adapters/manifests/storage_state.hpp"
#include "cli/commands.hpp"
#include "cli/progress.hpp"
#include "cli/report.hpp"
#include "cli/simulation.hpp"

namespace troupe {
namespace {

SchedulerConfig offline_config(const SimulateOptions& options) {
  auto config = options.config.empty() ? SchedulerConfig{.profiles = {default_profile("default-scheduler")}}
                                       : load_config(options.config);
  config.serve_any_name = true;
  config.election.enabled = false;
  return config;
}

/// Returns the pods that have no node.
std::vector<Shared<Pod>> populate(EmbeddedCluster& cluster, const Scenario& scenario, bool explain) {
  std::vector<Shared<Pod>> unbound;
  std::size_t nodes = 0;
  for (const auto& item : scenario.items()) {
    if (!item.object) continue;
    cluster.apply({*item.object});
    nodes += kind_of(*item.object) == Kind::node ? 1 : 0;
    if (const auto* pod = std::get_if<Shared<Pod>>(&*item.object); pod && (*pod)->node.empty()) unbound.push_back(*pod);
  }
  for (const auto& object : scenario.extras()) cluster.apply({object});
  if (explain && unbound.size() * nodes > limits::explained_pairs) {
    throw InputError{cat("--explain would report ", unbound.size(), " pods on ", nodes,
                         " nodes each, above the limit of ", limits::explained_pairs, " pairs")};
  }
  return unbound;
}

/// Lets extenders see the objects as the API server would send them.
void serve_json(EmbeddedCluster& cluster, Scenario& scenario) {
  absl::flat_hash_map<std::pair<Kind, std::string>, const Scenario::Item*> items;
  for (const auto& item : scenario.items()) {
    if (item.object) items[{kind_of(*item.object), key_of(*item.object)}] = &item;
  }
  cluster.json_of = [&scenario, items = std::move(items)](const Object& current) {
    return final_state(scenario, *items.at({kind_of(current), key_of(current)}), &current).dump();
  };
}

void print_yaml(Scenario& scenario, EmbeddedCluster& cluster, std::ostream& out) {
  const auto print = [&](nlohmann::ordered_json object) {
    out << to_yaml(nlohmann::ordered_json::array({std::move(object)}));
  };
  out << "apiVersion: v1\nkind: List\nitems:\n";
  absl::flat_hash_set<const Versioned*> printed;
  for (const auto& item : scenario.items()) {
    const auto* current = item.object ? cluster.cache().find(kind_of(*item.object), key_of(*item.object)) : nullptr;
    if (item.object && !current) continue;
    print(final_state(scenario, item, current ? &current->object : nullptr));
    printed.insert(current);
  }
  for (const auto kind : {Kind::claim, Kind::volume}) {
    for (const auto& object : cluster.cache().list(kind)) {
      if (!printed.contains(cluster.cache().find(kind, key_of(object)))) print(created_storage(object));
    }
  }
}

}  // namespace

void simulate(const SimulateOptions& options, std::ostream& out, std::ostream& notes) {
  auto* terminal = &notes == &std::cerr && isatty(STDERR_FILENO) != 0 ? &notes : nullptr;
  const Shared<SchedulerConfig> config = offline_config(options);
  Inventory inventory;
  std::optional<Progress> progress{std::in_place, terminal};
  for (const auto& file : options.files) {
    progress->show(cat("reading ", file == "-" ? "standard input" : file));
    inventory.add_path(file);
  }
  progress->show(cat("admitting ", counted(inventory.manifests().size(), "object")));
  Scenario scenario{inventory};
  progress.reset();
  for (const auto& note : scenario.notes()) notes << printable(note) << '\n';

  EmbeddedCluster cluster;
  const auto unbound = populate(cluster, scenario, options.explain);
  if (!config->extenders.empty()) serve_json(cluster, scenario);
  progress.emplace(terminal);
  run_to_rest(cluster,
              {config, inventory.newest(), options.explain, [&] {
                 progress->show(cat("tried ", cluster.pods_answered(), " of ", counted(unbound.size(), "pod")));
               }});
  progress.reset();

  if (options.output == OutputFormat::yaml) {
    print_yaml(scenario, cluster, out);
  } else {
    (options.output == OutputFormat::json ? print_json : print_table)(Report::of(unbound, cluster, options.explain),
                                                                      out);
  }
  if (!out.flush()) throw std::runtime_error{"cannot write the result"};
}

}  // namespace troupe

#include "cli/future.hpp"

#include <iostream>

#include <unistd.h>

#include "adapters/codec/limits.hpp"
#include "adapters/codec/yaml_writer.hpp"
#include "adapters/extender/extender_client.hpp"
#include "adapters/manifests/final_state.hpp"
#include "adapters/memory/object_texts.hpp"
#include "cli/progress.hpp"
#include "cli/simulation.hpp"
#include "core/config_file/config_file.hpp"

namespace troupe {
namespace {

std::ostream* terminal_behind(std::ostream& notes) {
  return &notes == &std::cerr && isatty(STDERR_FILENO) != 0 ? &notes : nullptr;
}

}  // namespace

void read_input(Inventory& inventory, const std::vector<std::string>& paths, std::ostream& notes) {
  Progress progress{terminal_behind(notes)};
  for (const auto& path : paths) {
    progress.show(cat("reading ", path == "-" ? "standard input" : path));
    inventory.add_path(path);
  }
}

Shared<SchedulerConfig> offline_config(const std::string& path, const std::optional<std::string>& evict,
                                       const Inventory& inventory) {
  auto config = path.empty() ? default_config() : load_config(path);
  if (const auto& saved = inventory.config(); saved && path.empty()) {
    config = saved->blamed([&] { return revised(config, saved->json); });
    for (const auto& warning : config.warnings) log::warn(warning);
    // A file of objects must not make troupe call the addresses or read the files that it names.
    if (!std::exchange(config.extenders, {}).empty())
      log::warn("the snapshot's extenders are not called; name them in --config to have that");
  }
  config.serve_any_name = true;
  if (evict) config.evictions = EvictionFlags::parse(*evict);
  config.election.enabled = false;
  return config;
}

Future::Future(const Inventory& inventory, Shared<SchedulerConfig> given, bool explain, std::ostream& notes,
               const std::function<void(Future&)>& edit)
    : config{std::move(given)}, scenario{inventory} {
  std::size_t nodes = 0;
  for (const auto& item : scenario.items()) {
    if (!item.object) continue;
    cluster.apply({*item.object});
    nodes += kind_of(*item.object) == Kind::node ? 1 : 0;
    if (const auto* pod = std::get_if<Shared<Pod>>(&*item.object); pod && (*pod)->node.empty()) unbound.push_back(*pod);
  }
  for (const auto& object : scenario.extras()) cluster.apply({object});
  if (explain && unbound.size() * nodes > limits::explained_pairs)
    throw InputError{cat("--explain would report ", unbound.size(), " pods on ", nodes,
                         " nodes each, above the limit of ", limits::explained_pairs, " pairs")};
  if (config->quota != QuotaArgs{}) cluster.cache().access.absent &= ~quota_kinds;
  if (!config->extenders.empty())
    cluster.json_of = [texts = ObjectTexts{scenario, cluster}](const Object& object) {
      return texts.of(object).dump();
    };
  if (edit) edit(*this);

  Progress progress{terminal_behind(notes)};
  end = run_to_rest(cluster,
                    {config, inventory.newest(), explain, [&] {
                       progress.show(cat("tried ", cluster.pods_answered(), " of ", counted(unbound.size(), "pod")));
                     }});
}

void print_final_state(Future& future, std::ostream& out) {
  const auto print = [&](nlohmann::ordered_json object) {
    out << to_yaml(nlohmann::ordered_json::array({std::move(object)}));
  };
  const auto& cache = future.cluster.cache();
  const ObjectTexts texts{future.scenario, future.cluster};
  out << "apiVersion: v1\nkind: List\nitems:\n";
  absl::flat_hash_set<const Versioned*> printed;
  for (const auto& item : future.scenario.items()) {
    const auto* current = item.object ? cache.find(kind_of(*item.object), key_of(*item.object)) : nullptr;
    if (item.object && !current) continue;
    print(current ? texts.of(current->object) : final_state(future.scenario, item, nullptr));
    printed.insert(current);
  }
  for (const auto kind : {Kind::claim, Kind::volume}) {
    for (const auto& object : cache.list(kind)) {
      if (!printed.contains(cache.find(kind, key_of(object)))) print(texts.of(object));
    }
  }
}

}  // namespace troupe

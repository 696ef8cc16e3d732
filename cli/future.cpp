#include "cli/future.hpp"

#include <iostream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include "adapters/codec/limits.hpp"
#include "adapters/codec/snapshot_format.hpp"
#include "adapters/codec/yaml_writer.hpp"
#include "adapters/extender/extender_client.hpp"
#include "adapters/manifests/final_state.hpp"
#include "adapters/memory/object_texts.hpp"
#include "adapters/memory/timeline.hpp"
#include "cli/progress.hpp"
#include "cli/simulation.hpp"
#include "cli/tree_tables.hpp"
#include "core/config_file/config_file.hpp"
#include "core/model/pod_life.hpp"

namespace troupe {
namespace {

std::ostream* terminal_behind(std::ostream& notes) {
  return &notes == &std::cerr && isatty(STDERR_FILENO) != 0 ? &notes : nullptr;
}

/// All but the scenario's items.
void prepare(EmbeddedCluster& cluster, Scenario& scenario, const SchedulerConfig& config) {
  for (const auto& object : scenario.extras()) cluster.apply({object});
  cluster.claims().templates = scenario.claim_templates();
  for (const auto& pod : scenario.removed_pods()) cluster.claims().release(*pod);
  cluster.cache().access.kubernetes_version = scenario.kubernetes_version();
  if (config.quota != QuotaArgs{}) cluster.cache().access.absent &= ~quota_kinds;
  if (!config.extenders.empty())
    cluster.json_of = [texts = ObjectTexts{scenario, cluster}](const Object& object) {
      return texts.of(object).dump();
    };
}

}  // namespace

void read_input(Inventory& inventory, const std::vector<std::string>& paths, std::ostream& notes) {
  if (!inventory.reads_instead) {
    inventory.reads_instead = [](const SourceFile& file) {
      if (JobLog log; read_job_log(file, log))
        throw InputError{
            cat(file.name(), " is a log of jobs, which only -f of troupe replay and of troupe size --wait-p95 takes")};
      return false;
    };
  }
  Progress progress{terminal_behind(notes)};
  for (const auto& path : paths) {
    progress.show(cat("reading ", path == "-" ? "standard input" : path));
    inventory.add_path(path);
  }
}

void read_input(Inventory& inventory, const std::vector<std::string>& paths, const JobLogOptions& options,
                std::ostream& notes) {
  JobLog log;
  inventory.reads_instead = [&](const SourceFile& file) { return read_job_log(file, log); };
  read_input(inventory, paths, notes);
  inventory.reads_instead = nullptr;
  if (log.jobs.empty()) return;
  if (log.skipped > 0)
    notes << "note: skipped " << counted(log.skipped, "job") << " that never ran or had not finished\n";
  inventory.add_text("the log", manifests_of(log, options, inventory));
}

std::vector<std::string> read_changes(Inventory& inventory, const SimulateOptions& options, std::ostream& notes) {
  inventory.expect_changes();
  read_input(inventory, options.with, notes);
  return inventory.remove_workloads(options.without);
}

std::pair<Kind, std::string> find_named(const std::string& reference,
                                        const std::function<bool(Kind, const std::string&)>& exists) {
  const std::vector<std::string> words = absl::StrSplit(reference, '/');
  const auto kind = absl::AsciiStrToLower(words.front());
  for (const auto& info : kind_infos) {
    if (words.size() < 2 || words.size() > (info.namespaced ? 3U : 2U) ||
        (kind != info.plural && kind != absl::AsciiStrToLower(std::string{info.name})))
      continue;
    const auto key = info.namespaced ? cat(words.size() == 3 ? words[1] : "default", "/", words.back()) : words.back();
    if (exists(info.kind, key)) return {info.kind, key};
  }
  throw InputError{cat("--without needs an object of the input, such as node/NAME or job/NAMESPACE/NAME; there is no ",
                       in_quotes(reference))};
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
    : config{std::move(given)}, scenario{inventory}, start{inventory.newest()} {
  std::size_t nodes = 0;
  for (const auto& item : scenario.items()) {
    if (!item.object) continue;
    cluster.apply({*item.object});
    nodes += kind_of(*item.object) == Kind::node ? 1 : 0;
    if (const auto* pod = std::get_if<Shared<Pod>>(&*item.object); pod && (*pod)->node.empty()) unbound.push_back(*pod);
  }
  if (explain && unbound.size() * nodes > limits::explained_pairs)
    throw InputError{cat("--explain would report ", unbound.size(), " pods on ", nodes,
                         " nodes each, above the limit of ", limits::explained_pairs, " pairs")};
  prepare(cluster, scenario, *config);
  if (edit) edit(*this);

  Progress progress{terminal_behind(notes)};
  end = run_to_rest(
      cluster, {config, start, explain,
                [&] { progress.show(cat("tried ", cluster.pods_answered(), " of ", counted(unbound.size(), "pod"))); },
                horizon});
}

Forecast Future::forecast() {
  const auto tells = [](const Scenario::Item& item) { return item.object && tells_a_run_time(*item.object); };
  if (std::ranges::none_of(scenario.items(), tells)) return {};
  EmbeddedCluster input;
  for (const auto& item : scenario.items()) {
    if (item.object) input.apply({*item.object});
  }
  prepare(input, scenario, *config);
  input.settle();
  Ledger ledger{{.quota = config->quota}};
  fill(ledger, input.cache(), start);
  return {ledger, *config, start};
}

std::vector<Shared<Pod>> remove_objects(Future& future, std::span<const Object> objects) {
  auto& cluster = future.cluster;
  std::set<std::string> nodes;
  for (const auto& object : objects) {
    cluster.apply({object, true});
    if (const auto* node = as<Node>(object)) nodes.insert(node->name);
  }
  for (const auto& slice : cluster.cache().list(Kind::resource_slice)) {
    if (nodes.contains(as<ResourceSlice>(slice)->node)) cluster.apply({slice, true});
  }
  std::vector<Shared<Pod>> evicted;
  for (const auto& item : future.scenario.items()) {
    const auto* pod = item.object ? as<Pod>(*item.object) : nullptr;
    if (!pod || !cluster.current(*pod) || (!nodes.contains(pod->node) && !nodes.contains(item.vacancy->target)))
      continue;
    cluster.apply({*item.object, true});
    if (pod->node.empty() || pod->finished || pod->terminating) continue;
    evicted.push_back(std::get<Shared<Pod>>(*item.object));
    if (!pod->owner->kind.empty() && !belongs_to_its_node(*pod))
      cluster.apply({future.unbound.emplace_back(as_submitted(*pod, pod->uid, pod->created))});
  }
  std::erase_if(future.unbound, [&](const Shared<Pod>& pod) { return !cluster.current(*pod); });
  return evicted;
}

Replay::Replay(const Inventory& inventory, const Shared<SchedulerConfig>& config, std::ostream& notes,
               const std::function<Keys(const Scenario&)>& left_out) {
  Progress progress{terminal_behind(notes)};
  progress.show("reading the objects");
  Scenario scenario{inventory, Scenario::ForReplay{}};
  const auto absent = left_out(scenario);
  const auto appears = [&](const Scenario::Item& item) {
    if (!item.object || absent.empty()) return item.object.has_value();
    const auto* pod = as<Pod>(*item.object);
    const auto* slice = as<ResourceSlice>(*item.object);
    if (slice && absent.contains({Kind::node, slice->node})) return false;
    const bool goes_with_node = pod && belongs_to_its_node(*pod) &&
                                absent.contains({Kind::node, pod->node.empty() ? item.vacancy->target : pod->node});
    return !goes_with_node && !absent.contains({kind_of(*item.object), key_of(*item.object)});
  };
  Timeline::Items items;
  std::size_t pods = 0;
  for (const auto& item : scenario.items()) {
    if (appears(item)) pods += kind_of(*items.emplace_back(&item)->object) == Kind::pod ? 1 : 0;
  }

  EmbeddedCluster cluster;
  Timeline timeline{cluster, items, inventory.oldest()};
  cluster.kubelet = &timeline;
  prepare(cluster, scenario, *config);
  timeline.advance(inventory.oldest());
  std::size_t shown = 0;
  run_to_rest(cluster, {config, inventory.oldest(), false, [&] {
                          if (std::exchange(shown, timeline.pods_submitted()) != timeline.pods_submitted())
                            progress.show(cat("replayed ", shown, " of ", counted(std::max(shown, pods), "pod")));
                        }});
  record = timeline.take_record();
  figures = ReplayFigures::of(record);
  evictions = cluster.evictions();
}

void print_final_state(Future& future, std::ostream& out) {
  const auto print = [&](nlohmann::ordered_json object) {
    out << to_yaml(nlohmann::ordered_json::array({std::move(object)}));
  };
  const auto& cache = future.cluster.cache();
  const ObjectTexts texts{future.scenario, future.cluster};
  out << list_header(cache.access.kubernetes_version);
  absl::flat_hash_set<const Versioned*> printed;
  for (const auto& item : future.scenario.items()) {
    const auto* current = item.object ? cache.find(kind_of(*item.object), key_of(*item.object)) : nullptr;
    if (item.object && !current) continue;
    print(current ? texts.of(current->object) : final_state(future.scenario, item, nullptr));
    printed.insert(current);
  }
  for (const auto kind : {Kind::claim, Kind::volume, Kind::resource_claim}) {
    for (const auto& object : cache.list(kind)) {
      // Such a spec is not kept whole. Its template makes the claim again when the output is read.
      if (const auto* claim = as<ResourceClaim>(object); claim && !claim->spec->unsupported.empty()) continue;
      if (!printed.contains(cache.find(kind, key_of(object)))) print(texts.of(object));
    }
  }
}

}  // namespace troupe

#include <nlohmann/json.hpp>

#include "cli/future.hpp"
#include "cli/report.hpp"
#include "cli/table.hpp"

namespace troupe {
namespace {

/// What became of a pod that waited at the start, or was evicted.
struct Fate {
  enum class Is : std::uint8_t { placed, waiting, evicted };

  Is is = Is::placed;
  /// Its node, why it waits, or for whom it was evicted.
  std::string detail;
};

/// By namespace and name.
using Fates = std::map<std::pair<std::string, std::string>, Fate>;

struct Outlook {
  Fates waited;
  Fates evicted;
  Fates removed;
};

Outlook outlook_of(const Future& future, const Fates& evicted = {}) {
  const Ledger no_trees;
  const auto report = Report::of(future.unbound, future.cluster, no_trees, false);
  Outlook outlook;
  outlook.evicted = evicted;
  for (const auto& pod : future.scenario.removed_pods()) {
    if (!pod->node.empty()) outlook.removed[{pod->ns, pod->name}] = {Fate::Is::placed, pod->node};
  }
  for (const auto& [pod, message, explanation, start, claims] : report.pods) {
    if (pod->finished && pod->node.empty()) continue;
    outlook.waited[{pod->ns, pod->name}] =
        pod->node.empty() ? Fate{Fate::Is::waiting, message} : Fate{Fate::Is::placed, pod->node};
  }
  for (const auto& each : report.evicted)
    outlook.evicted[{each.victim->ns, each.victim->name}] = {Fate::Is::evicted, "for " + each.cause()};
  return outlook;
}

void remove_named(Future& future, const std::vector<std::string>& references, Fates& evicted) {
  const auto& cache = future.cluster.cache();
  std::vector<Object> objects;
  for (const auto& reference : references) {
    const auto [kind, key] =
        find_named(reference, [&](Kind of, const std::string& named) { return cache.find(of, named) != nullptr; });
    objects.push_back(cache.find(kind, key)->object);
  }
  for (const auto& pod : remove_objects(future, objects))
    evicted[{pod->ns, pod->name}] = {Fate::Is::evicted, "with node " + pod->node};
}

struct Difference {
  std::string_view field;
  std::string_view title;
  std::string_view detail_field;
  std::string_view column;
  Fates pods;
};

std::array<Difference, 6> compare(const Outlook& before, const Outlook& after) {
  std::array<Difference, 6> differences{
      {{"start", "would start", "node", "NODE"},
       {"removed", "would be removed by their controller", "node", "NODE", after.removed},
       {"evicted", "would be evicted", "cause", "CAUSE"},
       {"spared", "would no longer be evicted", "cause", "CAUSE"},
       {"heldBack", "would no longer start", "message", "WHY"},
       {"waiting", "would still wait", "message", "WHY"}}};
  auto& [start, removed, evicted, spared, held_back, waiting] = differences;
  for (const auto& entry : after.waited) {
    const auto old = before.waited.find(entry.first);
    const bool started = old != before.waited.end() && old->second.is == Fate::Is::placed;
    if (entry.second.is == Fate::Is::waiting) (started ? held_back : waiting).pods.insert(entry);
    if (entry.second.is == Fate::Is::placed && !started) start.pods.insert(entry);
  }
  const auto add_only_in = [](const Fates& some, const Fates& others, Fates& into) {
    std::ranges::copy_if(some, std::inserter(into, into.end()),
                         [&](const auto& entry) { return !others.contains(entry.first); });
  };
  add_only_in(after.evicted, before.evicted, evicted.pods);
  add_only_in(before.evicted, after.evicted, spared.pods);
  return differences;
}

void print_differences(std::span<const Difference> differences, const Inventory& inventory, bool as_json,
                       std::ostream& out) {
  nlohmann::ordered_json json;
  std::vector<std::string> totals;
  for (const auto& [field, title, detail_field, column, pods] : differences) {
    auto& list = json[std::string{field}] = nlohmann::ordered_json::array();
    std::vector<Cells> rows{{"NAMESPACE", "POD", std::string{column}}};
    for (const auto& [key, fate] : pods) {
      list.push_back({{"namespace", key.first}, {"name", key.second}, {detail_field, fate.detail}});
      rows.push_back({key.first, key.second, fate.detail});
    }
    if (!pods.empty() || (field != "spared" && field != "heldBack" && field != "removed"))
      totals.push_back(cat(pods.size(), " ", title));
    if (as_json || pods.empty()) continue;
    out << "These " << title << ":\n";
    print_aligned(std::move(rows), "  ", out);
    out << '\n';
  }
  json["skipped"] = inventory.skipped_kinds();
  out << (as_json ? json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) : join(totals, ", ")) << '\n';
}

}  // namespace

void preview(const SimulateOptions& options, std::ostream& out, std::ostream& notes) {
  Inventory inventory;
  inventory.given_kubernetes_version = options.kubernetes_version;
  read_input(inventory, options.files, notes);
  const auto config = offline_config(options.config, options.evict, inventory);
  const auto before = outlook_of(Future{inventory, config, false, notes});

  const auto without = read_changes(inventory, options, notes);
  Fates evicted;
  Future changed{inventory,
                 options.with_config.empty() ? config : offline_config(options.with_config, options.evict, inventory),
                 false, notes, [&](Future& start) {
                   for (const auto& note : start.scenario.notes()) notes << printable(note) << '\n';
                   remove_named(start, without, evicted);
                 }};
  if (options.output == OutputFormat::yaml) {
    print_final_state(changed, out);
  } else {
    print_differences(compare(before, outlook_of(changed, evicted)), inventory, options.output == OutputFormat::json,
                      out);
  }
}

}  // namespace troupe

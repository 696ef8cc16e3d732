#include <numeric>

#include "adapters/codec/limits.hpp"
#include "cli/commands.hpp"
#include "cli/future.hpp"
#include "cli/replay_report.hpp"
#include "core/model/pod_life.hpp"

namespace troupe {
namespace {

constexpr std::size_t most_copies = 100'000;

/// The Node of the file, as a new one of its kind would be.
nlohmann::json node_template(const Inventory& inventory, const std::string& path) {
  const auto& manifests = inventory.manifests();
  const auto count = std::ranges::count(manifests, Role{Kind::node}, &Manifest::role);
  if (count != 1) throw InputError{cat("--node needs a file with one Node; ", path, " has ", count)};
  // This names the file and the line of any fault.
  const Scenario scenario{inventory};
  const auto& item = *std::ranges::find(scenario.items(), Role{Kind::node},
                                        [](const Scenario::Item& each) { return each.manifest->role; });
  if (as<Node>(*item.object)->allocatable.get(resource::pods) == 0)
    throw InputError{cat(item.manifest->describe(), " lists no `pods` under status.allocatable, so no pod fits on it")};

  auto given = nlohmann::json::parse(item.manifest->json);
  nlohmann::json node{
      {"apiVersion", "v1"},
      {"kind", "Node"},
      {"metadata", {{"name", item.manifest->name}, {"labels", given["metadata"]["labels"]}}},
      {"status", {{"capacity", given["status"]["capacity"]}, {"allocatable", given["status"]["allocatable"]}}}};
  // Those of Kubernetes itself say how that node is doing.
  for (auto& taint : given["spec"]["taints"]) {
    if (!taint.value("key", "").starts_with("node.kubernetes.io/")) node["spec"]["taints"].push_back(taint);
  }
  return node;
}

std::vector<nlohmann::json> slices_of(const Inventory& inventory, const nlohmann::json& node) {
  std::vector<nlohmann::json> specs;
  for (const auto& manifest : inventory.manifests()) {
    if (manifest.role != Role{Kind::resource_slice}) continue;
    auto spec = nlohmann::json::parse(manifest.json)["spec"];
    if (spec.is_object() && spec["nodeName"] == node["metadata"]["name"] && spec["pool"].is_object() &&
        spec["pool"]["name"].is_string())
      specs.push_back(std::move(spec));
  }
  return specs;
}

/// How the input fares with some number of copies.
struct Trial {
  /// Why each pod does not start, by namespace and name.
  std::map<std::pair<std::string, std::string>, std::string> waiting;
  /// With this many copies every pod could have one to itself.
  std::size_t most_live_pods = 0;
  std::optional<ReplayFigures> figures;
};

class Sizer {
 public:
  Sizer(const SizeOptions& options, std::ostream& notes) : options_{options}, notes_{notes} {
    Inventory of_node;
    of_node.add_path(options.node);
    template_ = node_template(of_node, options.node);
    inventory_.given_kubernetes_version = options.input.kubernetes_version;
    auto log = options.log;
    log.nodes = log.nodes.value_or(0);
    options.wait_p95 ? read_input(inventory_, options.input.files, log, notes)
                     : read_input(inventory_, options.input.files, notes);
    slices_ = slices_of(of_node, template_);
    if (slices_.empty()) slices_ = slices_of(inventory_, template_);
    // What starts by evicting leaves other work waiting.
    config_ = offline_config(options.input.config, options.input.evict.value_or("none"), inventory_);
    for (const auto& manifest : inventory_.manifests()) {
      if (manifest.role == Role{Kind::node}) taken_names_.insert(manifest.name);
    }
  }

  const Trial& with(std::size_t copies) {
    if (const auto known = trials_.find(copies); known != trials_.end()) return known->second;
    add_copies(copies);
    auto trial = options_.wait_p95 ? replay_with(copies) : simulate_with(copies);
    return trials_[copies] = std::move(trial);
  }

 private:
  void add_copies(std::size_t count) {
    std::string text;
    for (auto copy = template_; copies_.size() < count;) {
      auto name = cat(truncated(template_["metadata"]["name"].get<std::string>(), 200), "-copy-", copies_.size() + 1);
      while (taken_names_.contains(name)) name += "-0";
      copy["metadata"]["name"] = copy["metadata"]["labels"]["kubernetes.io/hostname"] = copies_.emplace_back(name);
      text.append(copy.dump()).push_back('\n');
      for (std::size_t i = 0; i < slices_.size(); ++i) {
        auto spec = slices_[i];
        spec["nodeName"] = name;
        spec["pool"]["name"] = cat(spec["pool"]["name"].get<std::string>(), "/", name);
        const nlohmann::json slice{{"apiVersion", info_of(Kind::resource_slice).api_version},
                                   {"kind", "ResourceSlice"},
                                   {"metadata", {{"name", cat(name, "-slice-", i)}}},
                                   {"spec", std::move(spec)}};
        text.append(slice.dump()).push_back('\n');
      }
    }
    if (!text.empty()) inventory_.add_text("the copies of --node", std::move(text));
  }

  void tell_notes(const Scenario& scenario) {
    if (!trials_.empty()) return;
    for (const auto& note : scenario.notes()) notes_ << printable(note) << '\n';
  }

  Trial simulate_with(std::size_t copies) {
    const Future future{inventory_, config_, false, notes_, [&](Future& start) {
                          tell_notes(start.scenario);
                          std::vector<Object> surplus;
                          for (const auto& name : std::span{copies_}.subspan(copies))
                            surplus.push_back(start.cluster.cache().find(Kind::node, name)->object);
                          remove_objects(start, surplus);
                        }};
    Trial trial;
    for (const auto& before : future.unbound) {
      const auto* pod = future.cluster.current(*before);
      if (!pod || !before->needs_node()) continue;
      trial.most_live_pods += belongs_to_its_node(*pod) ? 0 : 1;
      if (pod->node.empty()) trial.waiting[{pod->ns, pod->name}] = future.cluster.why_waiting(*pod);
    }
    return trial;
  }

  Trial replay_with(std::size_t copies) {
    Replay replay{inventory_, config_, notes_, [&](const Scenario& scenario) {
                    tell_notes(scenario);
                    Replay::Keys surplus;
                    for (const auto& name : std::span{copies_}.subspan(copies)) surplus.emplace(Kind::node, name);
                    return surplus;
                  }};
    Trial trial{.most_live_pods = replay.figures.most_live_pods, .figures = std::move(replay.figures)};
    for (const auto& each : replay.record.pods) {
      if (!each.run && each.lost.empty()) trial.waiting[{each.pod->ns, each.pod->name}] = each.message;
    }
    return trial;
  }

  const SizeOptions& options_;
  std::ostream& notes_;
  nlohmann::json template_;
  /// The specs of its ResourceSlices: those beside it, or else those in the input.
  std::vector<nlohmann::json> slices_;
  Inventory inventory_;
  Shared<SchedulerConfig> config_;
  absl::flat_hash_set<std::string> taken_names_;
  /// The names of those in the inventory.
  std::vector<std::string> copies_;
  std::map<std::size_t, Trial> trials_;
};

void print_size(const SizeOptions& options, Sizer& sizer, std::size_t nodes, const Trial& best, std::ostream& out) {
  const auto* figures = options.wait_p95 ? &*sizer.with(nodes).figures : nullptr;
  const auto* fewer = figures && nodes > 0 ? &*sizer.with(nodes - 1).figures : nullptr;
  nlohmann::ordered_json json{{"nodes", nodes}, {"hopeless", nlohmann::ordered_json::array()}};
  std::vector<Cells> hopeless{{"NAMESPACE", "POD", "WHY NO NUMBER OF THESE NODES WOULD HELP"}};
  for (const auto& [pod, message] : sizer.with(nodes).waiting) {
    const auto& why = best.waiting.at(pod);
    json["hopeless"].push_back({{"namespace", pod.first}, {"name", pod.second}, {"message", why}});
    hopeless.push_back({pod.first, pod.second, why});
  }
  if (figures)
    json.update({{"figures", encode_figures(*figures)}, {"oneFewer", fewer ? encode_figures(*fewer) : nullptr}});
  if (options.input.output == OutputFormat::json) {
    out << json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
    return;
  }
  if (figures) {
    Compared compared{{counted(nodes, "more node"), figures}};
    if (fewer) compared.emplace_back(counted(nodes - 1, "more node"), fewer);
    print_figures(compared, out);
    out << '\n';
  }
  const bool has_hopeless = hopeless.size() > 1;
  if (has_hopeless) print_aligned(std::move(hopeless), "", out);
  out << (has_hopeless ? "\n" : "") << "With " << counted(nodes, "more node") << ", "
      << (figures ? cat("95% of the jobs wait at most ", duration_text(figures->cluster.waits.p95))
                  : cat("everything ", has_hopeless ? "else " : "", "that waits would start"))
      << ".\n";
}

}  // namespace

void find_size(const SizeOptions& options, std::ostream& out, std::ostream& notes) {
  Sizer sizer{options, notes};
  const auto meets_wait = [&](const Trial& trial) {
    return !options.wait_p95 || trial.figures->cluster.waits.p95 <= in_seconds(*options.wait_p95);
  };
  // Doubles until all is well, or more copies cannot help.
  std::size_t too_few = 0;
  std::size_t enough = 0;
  while (!(sizer.with(enough).waiting.empty() && meets_wait(sizer.with(enough))) &&
         enough < std::min(most_copies, sizer.with(enough).most_live_pods))
    enough = std::min(most_copies, std::max<std::size_t>(1, 2 * enough));
  const auto& best = sizer.with(enough);
  if (!meets_wait(best))
    throw std::runtime_error{cat("no number of these nodes meets that wait: with ", enough,
                                 ", the 95th percentile is still ", duration_text(best.figures->cluster.waits.p95))};

  const auto is_enough = [&](const Trial& trial) {
    return meets_wait(trial) &&
           std::ranges::all_of(trial.waiting, [&](const auto& each) { return best.waiting.contains(each.first); });
  };
  if (is_enough(sizer.with(0))) enough = 0;
  while (too_few + 1 < enough) {
    const auto middle = std::midpoint(too_few, enough);
    (is_enough(sizer.with(middle)) ? enough : too_few) = middle;
  }
  print_size(options, sizer, enough, best, out);
}

}  // namespace troupe

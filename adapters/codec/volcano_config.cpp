#include "adapters/codec/volcano_config.hpp"

#include <absl/strings/str_split.h>

#include "adapters/codec/source_file.hpp"
#include "core/config/setting.hpp"
#include "core/config_file/config_file.hpp"
#include "core/model/kind.hpp"

namespace troupe {
namespace {

constexpr std::string_view config_map_key = "volcano-scheduler.conf";

std::vector<std::string> comma_list(const std::string& text) {
  return absl::StrSplit(text, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty{});
}

/// Turns volcano-scheduler.conf into one profile.
class VolcanoConfigReader {
 public:
  SchedulerConfig read(const Setting& root) && {
    root.allow_only({"actions", "tiers", "configurations", "metrics"});
    read_actions(root["actions"]);
    for (const auto& tier : root["tiers"].items()) {
      tier.allow_only({"plugins"});
      for (const auto& plugin : tier["plugins"].items()) read_plugin(plugin);
    }
    for (const auto* key : {"configurations", "metrics"}) {
      if (root[key]) unused_.emplace_back(key);
    }
    args_.push_back({{"name", own_args_name}, {"args", own_args_}});
    // Its users have no kube-scheduler to take the place of, so it gets troupe's own Lease and rate.
    auto document = nlohmann::json::parse(standalone_config().document);
    document["profiles"] = {{{"schedulerName", volcano_scheduler},
                             {"plugins", {{"score", {{"disabled", {{{"name", "*"}}}}, {"enabled", scores_}}}}},
                             {"pluginConfig", args_}}};
    auto config = parse_config(document.dump());
    if (!unused_.empty())
      config.warnings.push_back(cat("these parts of Volcano's config have no effect: ", join(unused_, ", ")));
    return config;
  }

 private:
  void read_actions(const Setting& actions) {
    std::set<std::string> evictions;
    for (const auto& action : comma_list(actions.text())) {
      const auto name = action.starts_with("gang") ? action.substr(4) : action;
      if (name == "preempt" || name == "reclaim") {
        evictions.insert(name);
      } else if (name != "enqueue" && name != "allocate" && name != "backfill") {
        unused_.push_back("the action " + action);
      }
    }
    own_args_["evict"] = evictions.empty() ? "none" : join(evictions, ",");
  }

  void read_plugin(const Setting& plugin) {
    constexpr std::array always_on{"priority",   "gang",       "conformance", "drf",
                                   "predicates", "proportion", "capacity",    "overcommit"};
    const auto name = plugin["name"].text();
    if (name.empty()) plugin["name"].fail("is required");
    if (!plugins_.insert(name).second) plugin["name"].fail(cat(in_quotes(name), " is listed twice"));
    read_arguments_.clear();
    const bool is_scorer = name == "nodeorder" || name == "binpack" || name == "network-topology-aware";
    if (is_scorer) {
      if (plugin["enableNodeOrder"].flag(true)) read_scorer(name, plugin["arguments"]);
    } else if (name == "sla") {
      if (const auto time = take(plugin["arguments"], "sla-waiting-time"); time.duration(0s) > 0s)
        own_args_["slaWaitingTime"] = time.text();
    } else if (std::ranges::count(always_on, name) == 0) {
      unused_.push_back("the plugin " + name);
      return;
    }
    for (const auto& key : plugin.keys()) {
      if (key != "name" && key != "arguments" && (key != "enableNodeOrder" || !is_scorer))
        unused_.push_back(cat(key, " of ", name));
    }
    for (const auto& key : plugin["arguments"].keys()) {
      if (!read_arguments_.contains(key)) unused_.push_back(cat(key, " of ", name));
    }
  }

  Setting take(const Setting& arguments, const std::string& key) {
    return arguments[*read_arguments_.insert(key).first];
  }

  /// Charts write numbers with or without quotes.
  std::int32_t weight(const Setting& arguments, const std::string& key, std::int32_t fallback) {
    constexpr std::int32_t most = 1'000'000;
    const auto value = take(arguments, key);
    if (!value || !value.json().is_string()) return value.integer(fallback, 0, most);
    const auto number = parse_integer(trimmed(value.text()));
    if (!number || *number < 0 || *number > most) value.fail(cat("must be a whole number from 0 to ", most));
    return static_cast<std::int32_t>(*number);
  }

  void add_score(std::string_view name, std::int32_t weight) {
    if (weight > 0) scores_.push_back({{"name", name}, {"weight", weight}});
  }

  void read_scorer(const std::string& name, const Setting& arguments) {
    if (name == "nodeorder") read_node_order(arguments);
    if (name == "binpack") read_binpack(arguments);
    if (name == "network-topology-aware") add_score("DomainPacking", weight(arguments, "weight", 1));
  }

  void read_node_order(const Setting& arguments) {
    // The two scores add up to a constant, so only the difference of their weights counts.
    const auto spread = weight(arguments, "leastrequested.weight", 1) - weight(arguments, "mostrequested.weight", 0);
    add_score("NodeResourcesFit", std::abs(spread));
    if (spread < 0)
      args_.push_back({{"name", "NodeResourcesFit"}, {"args", {{"scoringStrategy", {{"type", "MostAllocated"}}}}}});
    add_score("NodeResourcesBalancedAllocation", weight(arguments, "balancedresource.weight", 1));
    add_score("NodeAffinity", weight(arguments, "nodeaffinity.weight", 2));
    add_score("InterPodAffinity", weight(arguments, "podaffinity.weight", 2));
    add_score("TaintToleration", weight(arguments, "tainttoleration.weight", 3));
    add_score("ImageLocality", weight(arguments, "imagelocality.weight", 1));
    add_score("PodTopologySpread", weight(arguments, "podtopologyspread.weight", 2));
  }

  void read_binpack(const Setting& arguments) {
    nlohmann::json resources{{"cpu", weight(arguments, "binpack.cpu", 1)},
                             {"memory", weight(arguments, "binpack.memory", 1)}};
    for (const auto& name : comma_list(take(arguments, "binpack.resources").text()))
      resources[name] = weight(arguments, "binpack.resources." + name, 1);
    add_score("Binpack", 1);
    args_.push_back({{"name", "Binpack"},
                     {"args", {{"weight", weight(arguments, "binpack.weight", 1)}, {"resources", resources}}}});
  }

  nlohmann::json scores_ = nlohmann::json::array();
  nlohmann::json args_ = nlohmann::json::array();
  nlohmann::json own_args_;
  std::set<std::string> plugins_;
  /// Of the plugin that is being read.
  std::set<std::string> read_arguments_;
  std::vector<std::string> unused_;
};

SchedulerConfig read_volcano_config(std::string_view json) {
  const auto document = nlohmann::json::parse(json);
  return VolcanoConfigReader{}.read(Setting{document});
}

}  // namespace

SchedulerConfig parse_any_config(std::string_view json) {
  JsonParser parser;
  const auto root = parser.parse(json);
  if (!root || !root->is_map()) return parse_config(json);
  if (!(*root)["kind"] && ((*root)["actions"] || (*root)["tiers"])) return read_volcano_config(json);
  if ((*root)["kind"].view() != "ConfigMap") return parse_config(json);
  SchedulerConfig config;
  SourceFile{cat("data.", config_map_key), (*root)["data"][config_map_key].required_text()}.read_single(
      [&](std::string_view inner) { config = read_volcano_config(inner); });
  return config;
}

}  // namespace troupe

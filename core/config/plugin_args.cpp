#include "core/config/plugin_args.hpp"

#include <set>

#include "core/model/names.hpp"

namespace troupe {
namespace {

void allow_args(const Setting& args, std::vector<std::string_view> keys) {
  keys.insert(keys.end(), {"apiVersion", "kind"});
  args.allow_only(keys);
}

std::string qualified_name(const Setting& setting) {
  auto name = setting.text();
  if (!is_qualified_name(name)) setting.fail(cat(in_quotes(name), " is not a valid name"));
  return name;
}

std::vector<ShapePoint> read_shape(const Setting& ratio) {
  ratio.allow_only({"shape"});
  std::vector<ShapePoint> shape;
  for (const auto& point : ratio["shape"].items()) {
    point.allow_only({"utilization", "score"});
    const auto utilization = point["utilization"].integer(0, 0, 100);
    if (!shape.empty() && utilization <= shape.back().utilization) {
      point["utilization"].fail("must be above that of the point before");
    }
    shape.push_back({utilization, point["score"].integer(0, 0, 10)});
  }
  if (shape.empty()) ratio["shape"].fail("needs at least one point");
  return shape;
}

/// Leaves `resources` as it is if the list is empty.
void read_resources(const Setting& list, std::int32_t max_weight, std::vector<WeightedResource>& resources) {
  if (!list.items().empty()) resources.clear();
  for (const auto& entry : list.items()) {
    entry.allow_only({"name", "weight"});
    resources.push_back({entry["name"].text(), std::max(1, entry["weight"].integer(0, 0, max_weight))});
  }
}

FitArgs read_fit(const Setting& args) {
  allow_args(args, {"scoringStrategy", "ignoredResources", "ignoredResourceGroups"});
  FitArgs fit;
  for (const auto& name : args["ignoredResources"].items()) fit.ignored_resources.push_back(qualified_name(name));
  for (const auto& group : args["ignoredResourceGroups"].items()) {
    if (group.text().find('/') != std::string::npos) group.fail("a group is the part of a name before the slash");
    fit.ignored_groups.push_back(qualified_name(group));
  }
  const auto strategy = args["scoringStrategy"];
  if (!strategy) return fit;
  strategy.allow_only({"type", "resources", "requestedToCapacityRatio"});
  fit.strategy = strategy["type"].choice<Strategy>({{"LeastAllocated", Strategy::least_allocated},
                                                    {"MostAllocated", Strategy::most_allocated},
                                                    {"RequestedToCapacityRatio", Strategy::capacity_ratio}});
  read_resources(strategy["resources"], 100, fit.resources);
  const auto ratio = strategy["requestedToCapacityRatio"];
  if (ratio || fit.strategy == Strategy::capacity_ratio) fit.shape = read_shape(ratio);
  return fit;
}

std::vector<std::string> read_balanced(const Setting& args) {
  allow_args(args, {"resources"});
  auto resources = FitArgs{}.resources;
  read_resources(args["resources"], 1, resources);
  std::vector<std::string> names;
  for (const auto& resource : resources) {
    if (std::ranges::count(names, resource.name) > 0) {
      args["resources"].items()[names.size()]["name"].fail(cat(in_quotes(resource.name), " is listed twice"));
    }
    names.push_back(resource.name);
  }
  return names;
}

std::vector<Requirement> read_requirements(const Setting& list, SelectorUse use) {
  std::vector<Requirement> requirements;
  for (const auto& entry : list.items()) {
    entry.allow_only({"key", "operator", "values"});
    const auto op = parse_operator(entry["operator"].text());
    if (!op) entry["operator"].fail(cat("there is no operator ", in_quotes(entry["operator"].text())));
    const auto& added = requirements.emplace_back(qualified_name(entry["key"]), *op, entry["values"].texts());
    if (const auto fault = fault_in(added, use)) entry[fault->field].fail(fault->problem);
  }
  return requirements;
}

NodeTerm read_node_term(const Setting& term) {
  term.allow_only({"matchExpressions", "matchFields"});
  return {read_requirements(term["matchExpressions"], SelectorUse::node_labels),
          read_requirements(term["matchFields"], SelectorUse::node_fields)};
}

NodeAffinity read_added_affinity(const Setting& args) {
  allow_args(args, {"addedAffinity"});
  constexpr std::string_view required = "requiredDuringSchedulingIgnoredDuringExecution";
  constexpr std::string_view preferred = "preferredDuringSchedulingIgnoredDuringExecution";
  const auto added = args["addedAffinity"];
  added.allow_only({required, preferred});
  NodeAffinity affinity;
  if (added[required]) {
    added[required].allow_only({"nodeSelectorTerms"});
    auto& terms = affinity.required.emplace();
    for (const auto& term : added[required]["nodeSelectorTerms"].items()) terms.push_back(read_node_term(term));
  }
  for (const auto& term : added[preferred].items()) {
    term.allow_only({"weight", "preference"});
    affinity.preferred.push_back({term["weight"].integer(0, 0), read_node_term(term["preference"])});
  }
  return affinity;
}

PodAffinityArgs read_pod_affinity(const Setting& args) {
  allow_args(args, {"hardPodAffinityWeight", "ignorePreferredTermsOfExistingPods"});
  return {args["hardPodAffinityWeight"].integer(1, 0, 100), args["ignorePreferredTermsOfExistingPods"].flag(false)};
}

SpreadConstraint read_default_constraint(const Setting& entry) {
  entry.allow_only({"maxSkew", "topologyKey", "whenUnsatisfiable", "labelSelector", "minDomains", "nodeAffinityPolicy",
                    "nodeTaintsPolicy", "matchLabelKeys"});
  if (entry["labelSelector"]) entry["labelSelector"].fail("must be absent: it is worked out for each pod");
  const auto honors = [](const Setting& policy, bool fallback) {
    return policy.choice<bool>({{"Honor", true}, {"Ignore", false}, {"", fallback}});
  };
  return {.topology_key = qualified_name(entry["topologyKey"]),
          .max_skew = entry["maxSkew"].integer(0, 1),
          .hard = entry["whenUnsatisfiable"].choice<bool>({{"DoNotSchedule", true}, {"ScheduleAnyway", false}}),
          .min_domains = entry["minDomains"].integer(1),
          .honor_node_affinity = honors(entry["nodeAffinityPolicy"], true),
          .honor_taints = honors(entry["nodeTaintsPolicy"], false),
          .match_label_keys = entry["matchLabelKeys"].texts()};
}

SpreadArgs read_spread(const Setting& args) {
  allow_args(args, {"defaultingType", "defaultConstraints"});
  SpreadArgs spread{args["defaultingType"].choice<bool>({{"System", true}, {"List", false}, {"", true}})};
  std::set<std::pair<std::string, bool>> seen;
  for (const auto& entry : args["defaultConstraints"].items()) {
    if (spread.system_defaults) args["defaultingType"].fail("must be List when there are defaultConstraints");
    const auto& added = spread.default_constraints.emplace_back(read_default_constraint(entry));
    if (!seen.emplace(added.topology_key, added.hard).second) {
      entry.fail("repeats the topologyKey and whenUnsatisfiable of another constraint");
    }
  }
  return spread;
}

PreemptionArgs read_preemption(const Setting& args) {
  allow_args(args, {"minCandidateNodesPercentage", "minCandidateNodesAbsolute"});
  const PreemptionArgs preemption{args["minCandidateNodesPercentage"].integer(10, 0, 100),
                                  args["minCandidateNodesAbsolute"].integer(100, 0)};
  if (preemption.min_candidates_percent == 0 && preemption.min_candidates == 0) {
    args["minCandidateNodesPercentage"].fail("cannot be 0 when minCandidateNodesAbsolute is");
  }
  return preemption;
}

/// False for a plugin that takes no arguments.
bool read_args_of(PluginId id, const Setting& args, PluginArgs& all) {
  switch (id) {
    case PluginId::node_resources_fit:
      all.fit = read_fit(args);
      break;
    case PluginId::balanced_allocation:
      all.balanced_resources = read_balanced(args);
      break;
    case PluginId::node_affinity:
      all.added_affinity = read_added_affinity(args);
      break;
    case PluginId::inter_pod_affinity:
      all.pod_affinity = read_pod_affinity(args);
      break;
    case PluginId::pod_topology_spread:
      all.spread = read_spread(args);
      break;
    case PluginId::default_preemption:
      all.preemption = read_preemption(args);
      break;
    case PluginId::volume_binding:
      allow_args(args, {"bindTimeoutSeconds", "shape"});
      if (!args["shape"].items().empty()) args["shape"].fail("needs the alpha feature StorageCapacityScoring");
      all.volume_bind_timeout = std::chrono::seconds{args["bindTimeoutSeconds"].integer(600, 0)};
      break;
    case PluginId::elastic_quota:
      all.quota = read_quota_args(args);
      break;
    case PluginId::dynamic_resources:
      allow_args(args, {"filterTimeout"});
      args["filterTimeout"].duration(10s);
      break;
    default:
      return false;
  }
  return true;
}

}  // namespace

PluginArgs read_plugin_args(const Setting& plugin_config) {
  PluginArgs all;
  std::set<std::string> seen;
  for (const auto& entry : plugin_config.items()) {
    entry.allow_only({"name", "args"});
    const auto name = entry["name"].text();
    if (!seen.insert(name).second) entry["name"].fail(cat(in_quotes(name), " is configured twice"));
    const auto id = name == quota_plugin_name ? PluginId::elastic_quota : find_plugin(name);
    if (!id || !read_args_of(*id, entry["args"], all)) continue;
    const auto kind = entry["args"]["kind"];
    if (kind.text(name + "Args") != name + "Args") kind.fail(cat("must be ", name, "Args"));
  }
  return all;
}

}  // namespace troupe

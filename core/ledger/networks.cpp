#include "core/ledger/networks.hpp"

namespace troupe {
namespace {

/// Gangs may name any label keys, so the trees for those are not all kept.
constexpr std::size_t most_label_trees = 32;

DomainTree::Path path_by_labels(NodeId row, const Node& node, std::span<const LabelTopology::Level> levels) {
  DomainTree::Path path{row, node.name};
  for (const auto& level : levels) {
    if (level.keys.empty()) continue;
    const auto key = std::ranges::find_if(level.keys, [&](const auto& each) { return node.labels.contains(each); });
    if (key == level.keys.end()) return {row, node.name, {}, true};
    const auto& value = *node.labels.find(*key);
    path.domains.push_back(cat(path.domains.empty() ? "" : path.domains.back() + "/", value.empty() ? "\"\"" : value));
  }
  std::ranges::reverse(path.domains);
  return path;
}

std::vector<std::string> required_levels(const TopologyRequest& request) {
  auto levels = request.required;
  for (const auto& slice : request.slices) levels.push_back(slice.level);
  return levels;
}

}  // namespace

Networks::Cache& Networks::cache() const {
  if (cache_ && cache_->layout == nodes_.layout()) return *cache_;
  auto& made = cache_.emplace(Cache{nodes_.layout()});
  if (store_.count(Kind::hyper_node) > 0)
    made.of_hyper_nodes = std::make_shared<DomainTree>(tree_of_hyper_nodes(nodes_, store_, made.faults));
  for_each_kind(topology_kinds,
                [&](Kind kind) { std::ranges::move(store_.by_name(kind), std::back_inserter(made.topologies)); });
  std::ranges::stable_sort(made.topologies, {}, [](const Object& each) { return key_of(each); });
  if (const auto* of_cluster = store_.find(Kind::cluster_topology, "default"))
    made.topologies.insert(made.topologies.begin(), *of_cluster);
  for (const auto& object : made.topologies) {
    for (const auto& flaw : as<LabelTopology>(object)->flaws) made.faults.push_back({object, flaw.message});
  }
  return made;
}

Networks::Tree Networks::of_labels(const Levels& levels) const {
  auto& trees = cache().of_labels;
  if (const auto known = trees.find(levels); known != trees.end()) return known->second;
  if (trees.size() == most_label_trees) trees.clear();

  std::vector<DomainTree::Level> tiers(1);
  for (const auto& level : std::views::reverse(levels)) {
    auto& names = (level.keys.empty() ? tiers.front() : tiers.emplace_back(DomainTree::Level{})).names;
    names.insert(names.end(), level.names.begin(), level.names.end());
  }
  std::vector<DomainTree::Path> paths;
  nodes_.all().for_each([&](NodeId row) { paths.push_back(path_by_labels(row, *nodes_.node(row), levels)); });
  return trees[levels] = std::make_shared<DomainTree>(std::move(tiers), paths, nodes_.all().block_count());
}

/// Null if no objects define all those levels.
Networks::Tree Networks::first_with(std::span<const std::string> levels) const {
  const auto& all = cache();
  const auto is_in_hyper_nodes = [&](const auto& name) { return all.of_hyper_nodes->tier_named(name).has_value(); };
  if (all.of_hyper_nodes && std::ranges::all_of(levels, is_in_hyper_nodes)) return all.of_hyper_nodes;
  for (const auto& object : all.topologies) {
    const auto& own = as<LabelTopology>(object)->levels;
    const auto has = [&](const std::string& name) {
      return std::ranges::any_of(own, [&](const auto& level) { return std::ranges::count(level.names, name) > 0; });
    };
    if (!own.empty() && std::ranges::all_of(levels, has)) return of_labels(own);
  }
  return nullptr;
}

Networks::Tree Networks::first() const {
  auto tree = first_with({});
  return tree ? tree : of_labels({});
}

/// Leaves out the keys that no node has.
Networks::Tree Networks::of_bare_keys(std::span<const TopologyRequest* const> requests) const {
  Levels levels;
  const auto add = [&](const std::string& key) {
    auto level = LabelTopology::Level::of_key(key);
    if ((level.keys.empty() || nodes_.index().label(key)) && std::ranges::count(levels, level) == 0 &&
        levels.size() < most_tiers)
      levels.push_back(std::move(level));
  };
  for (const auto* request : requests) {
    std::ranges::for_each(request->required, add);
    std::ranges::for_each(request->preferred, add);
    for (const auto& slice : request->slices) add(slice.level);
  }
  return levels.empty() ? first() : of_labels(levels);
}

Hold Networks::missing(KindSet kinds, std::string message) const {
  return store_.hold_for(kinds).value_or(Hold{WaitReason::gang, std::move(message)});
}

Networks::Choice Networks::choose(std::span<const TopologyRequest* const> requests) const {
  const auto& all = cache();
  std::vector<std::string> required;
  std::vector<std::string> preferred;
  Tree tree;
  for (const auto* request : requests) {
    std::ranges::move(required_levels(*request), std::back_inserter(required));
    if (preferred.empty() && !request->preferred.empty()) preferred = {request->preferred.front()};
    if (request->highest_tier) {
      if (!all.of_hyper_nodes)
        return {first(), missing(bit_of(Kind::hyper_node), cat("topology level tier ", *request->highest_tier,
                                                               " not found: there is no HyperNode"))};
      tree = all.of_hyper_nodes;
    }
    if (request->topology.empty()) continue;
    const auto named = std::ranges::find_if(all.topologies, [&](const Object& each) {
      return kind_of(each) != Kind::cluster_topology && key_of(each) == request->topology;
    });
    if (named == all.topologies.end() && request->is_hard())
      return {first(), missing(topology_kinds, cat("topology ", request->topology, " not found"))};
    if (named != all.topologies.end() && !tree) tree = of_labels(as<LabelTopology>(*named)->levels);
  }
  if (!tree) tree = first_with(required.empty() ? preferred : required);
  if (!tree) tree = of_bare_keys(requests);
  const auto unknown = std::ranges::find_if(required, [&](const auto& level) { return !tree->tier_named(level); });
  if (unknown == required.end()) return {std::move(tree)};
  // A level that an object does define is missing only because another is not in that network.
  const auto nowhere = std::ranges::find_if(
      required, [&](const auto& level) { return !tree->tier_named(level) && !first_with({&level, 1}); });
  return {tree, missing(network_kinds, nowhere != required.end()
                                           ? cat("topology level ", *nowhere, " not found")
                                           : cat("topology level ", *unknown, " not found beside the gang's others"))};
}

}  // namespace troupe

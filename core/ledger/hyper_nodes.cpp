#include "core/ledger/hyper_nodes.hpp"

#include <map>

#include <re2/set.h>

namespace troupe {
namespace {

/// A set of many more patterns than this can pass RE2's limit on memory.
constexpr std::size_t patterns_in_a_set = 256;

class HyperNodeReader {
 public:
  HyperNodeReader(const NodeTable& nodes, const ObjectStore& store) : nodes_{nodes} {
    for (auto& object : store.by_name(Kind::hyper_node)) {
      const auto& own = *as<HyperNode>(object);
      if (own.tier >= 0) names_by_tier_[own.tier];
      entries_.push_back({std::move(object), &own});
    }
    while (names_by_tier_.size() > most_tiers) names_by_tier_.erase(std::prev(names_by_tier_.end()));
  }

  DomainTree read(std::vector<NetworkFault>& faults) {
    for (auto& entry : entries_) by_name_[entry.own->name] = &entry;
    match_patterns();
    for (auto& entry : entries_) take_members(entry);
    for (auto& entry : entries_) {
      for (const auto& flaw : entry.own->flaws) faults.push_back({entry.object, flaw.message});
      if (!entry.dropped.empty()) faults.push_back({entry.object, entry.dropped});
    }
    std::vector<DomainTree::Level> levels(1);
    for (auto& [number, names] : names_by_tier_) levels.push_back({std::move(names), number});
    std::vector<DomainTree::Path> paths;
    nodes_.all().for_each([&](NodeId row) { paths.push_back(path_of(row)); });
    return {std::move(levels), paths, nodes_.all().block_count()};
  }

 private:
  struct Entry {
    Object object;
    const HyperNode* own;
    const Entry* parent = nullptr;
    std::vector<NodeId> matched;
    /// Why it lost a member, for the first that it lost.
    std::string dropped;

    void drop(const std::string& member, std::string_view why) {
      if (dropped.empty()) dropped = cat("its member ", in_quotes(member), " is dropped: ", why);
    }
  };

  /// One pass over a name tries many patterns.
  void match_patterns() {
    std::vector<std::pair<const std::string*, Entry*>> patterns;
    for (auto& entry : entries_) {
      for (const auto& pattern : entry.own->node_patterns) patterns.emplace_back(&pattern, &entry);
    }
    for (std::size_t first = 0; first < patterns.size(); first += patterns_in_a_set)
      match(std::span{patterns}.subspan(first, std::min(patterns_in_a_set, patterns.size() - first)));
  }

  void match(std::span<const std::pair<const std::string*, Entry*>> patterns) {
    RE2::Set set{RE2::Quiet, RE2::UNANCHORED};
    for (const auto& [pattern, entry] : patterns) set.Add(*pattern, nullptr);
    if (!set.Compile()) {
      if (patterns.size() == 1) {
        patterns.front().second->drop(*patterns.front().first, "the pattern is too large");
      } else {
        match(patterns.first(patterns.size() / 2));
        match(patterns.subspan(patterns.size() / 2));
      }
      return;
    }
    std::vector<int> hits;
    nodes_.all().for_each([&](NodeId row) {
      set.Match(nodes_.name(row), &hits);
      for (const auto hit : hits) patterns[hit].second->matched.push_back(row);
    });
  }

  void select(const Selector& selector, std::vector<NodeId>& rows) const {
    const auto add = [&](NodeId row) {
      if (selector.matches(nodes_.node(row)->labels)) rows.push_back(row);
    };
    std::optional<std::pair<std::size_t, const SparseNodeSet*>> fewest;
    for (const auto& [key, op, values] : selector.requirements) {
      if (op != Operator::in || values.size() != 1) continue;
      const auto* label = nodes_.index().label(key);
      if (!label || !label->by_value.contains(values.front())) return;
      const auto& holders = label->by_value.at(values.front());
      if (!fewest || holders.blocks().size() < fewest->first) fewest = {holders.blocks().size(), &holders};
    }
    fewest ? fewest->second->for_each(add) : nodes_.all().for_each(add);
  }

  void take_members(Entry& entry) {
    const auto& own = *entry.own;
    const auto tier = names_by_tier_.find(own.tier);
    if (tier == names_by_tier_.end()) {
      if (own.tier >= 0) entry.dropped = cat("it is ignored: a network may have only ", most_tiers, " tiers");
      return;
    }
    if (!own.tier_name.empty() && std::ranges::count(tier->second, own.tier_name) == 0)
      tier->second.push_back(own.tier_name);

    const auto take = [&](const Entry*& parent, const std::string& member) {
      if (!parent) parent = &entry;
      if (parent != &entry) entry.drop(member, cat("HyperNode ", parent->own->name, " has it"));
    };
    for (const auto& name : own.hyper_nodes) {
      const auto member = by_name_.find(name);
      if (member == by_name_.end()) continue;
      member->second->own->tier < own.tier ? take(member->second->parent, name)
                                           : entry.drop(name, "its tier is not lower");
    }
    for (const auto& name : own.nodes) {
      if (const auto row = nodes_.find(name)) entry.matched.push_back(*row);
    }
    for (const auto& selector : own.node_selectors) select(selector, entry.matched);
    for (const auto row : entry.matched) take(parents_[row], nodes_.name(row));
  }

  DomainTree::Path path_of(NodeId row) const {
    DomainTree::Path path{row, nodes_.name(row), std::vector<std::string>(names_by_tier_.size()), !parents_[row]};
    for (const auto* above = parents_[row]; above; above = above->parent)
      path.domains[std::distance(names_by_tier_.begin(), names_by_tier_.find(above->own->tier))] = above->own->name;
    return path;
  }

  const NodeTable& nodes_;
  std::vector<Entry> entries_;
  absl::flat_hash_map<std::string, Entry*> by_name_;
  std::map<std::int32_t, std::vector<std::string>> names_by_tier_;
  /// By row.
  std::vector<const Entry*> parents_{nodes_.capacity(), nullptr};
};

}  // namespace

DomainTree tree_of_hyper_nodes(const NodeTable& nodes, const ObjectStore& store, std::vector<NetworkFault>& faults) {
  return HyperNodeReader{nodes, store}.read(faults);
}

}  // namespace troupe

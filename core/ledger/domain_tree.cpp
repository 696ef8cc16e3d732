#include "core/ledger/domain_tree.hpp"

#include <algorithm>

#include "core/model/text.hpp"

namespace troupe {
namespace {

/// From the widest tier down. Each name comes with the tier that it is of, since a domain and a node may share one.
using DomainNames = std::vector<std::pair<std::string_view, int>>;

DomainNames names_along(const DomainTree::Path& path, int top) {
  DomainNames names{{path.node, 0}};
  for (int tier = 1; tier < top; ++tier) {
    const bool has_own = !path.is_outside && !path.domains[tier - 1].empty();
    names.push_back(has_own ? std::pair<std::string_view, int>{path.domains[tier - 1], tier} : names.back());
  }
  std::ranges::reverse(names);
  return names;
}

}  // namespace

DomainTree::DomainTree(std::vector<Level> levels, const std::vector<Path>& paths, std::size_t blocks)
    : levels_{std::move(levels)}, tiers_(levels_.size() + 1), by_row_(blocks * block_size, none), blocks_{blocks} {
  std::vector<std::pair<DomainNames, const Path*>> sorted;
  sorted.reserve(paths.size());
  for (const auto& path : paths) sorted.emplace_back(names_along(path, top()), &path);
  std::ranges::sort(sorted);

  tiers_.back().emplace_back();
  const DomainNames* last = nullptr;
  for (const auto& [names, path] : sorted) {
    const auto shared = last ? std::ranges::mismatch(names, *last).in1 - names.begin() : 0;
    for (auto tier = top() - 1 - static_cast<int>(shared); tier >= 0; --tier) {
      auto& above = tiers_[tier + 1];
      const auto first_child = static_cast<std::uint32_t>(tier > 0 ? tiers_[tier - 1].size() : 0);
      tiers_[tier].push_back({std::string{names[top() - 1 - tier].first}, static_cast<std::uint32_t>(above.size() - 1),
                              first_child, first_child, path->is_outside});
      ++above.back().end_child;
    }
    by_row_[path->row] = static_cast<std::uint32_t>(rows_.size());
    rows_.push_back(path->row);
    last = &names;
  }
  // With no nodes there is only the root, and nothing lies between it and the nodes.
  if (paths.empty()) {
    for (auto& tier : std::span{tiers_}.subspan(1)) tier.resize(1);
    for (auto& tier : std::span{tiers_}.subspan(2)) tier.front().end_child = 1;
  }
}

std::optional<int> DomainTree::tier_named(const std::string& name) const {
  const auto has_it = [&](const Level& level) { return std::ranges::count(level.names, name) > 0; };
  const auto found = std::ranges::find_if(levels_, has_it);
  return found == levels_.end() ? std::nullopt : std::optional{static_cast<int>(found - levels_.begin())};
}

int DomainTree::tier_up_to(std::int32_t number) const {
  int tier = 0;
  while (tier + 1 < top() && levels_[tier + 1].number <= number) ++tier;
  return tier;
}

std::string DomainTree::title_of(int tier) const {
  const auto& [names, number] = levels_[tier];
  if (tier == 0) return "node";
  return names.empty() ? cat("tier ", number) : names.front();
}

NodeSet DomainTree::nodes_in(DomainId id) const {
  NodeSet nodes{blocks_};
  for (const auto node : below(id, 0)) nodes.insert(row_of(node));
  return nodes;
}

}  // namespace troupe

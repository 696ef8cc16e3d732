#pragma once

#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "core/ledger/node_set.hpp"

namespace troupe {

/// A domain of one DomainTree. Those of tier 0 are its nodes.
struct DomainId {
  int tier = 0;
  std::uint32_t index = 0;

  auto operator<=>(const DomainId&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash state, DomainId id) {  // NOLINT(readability-identifier-naming): Abseil's hook
    return Hash::combine(std::move(state), id.tier, id.index);
  }
};

/// One network over all nodes. Tiers are counted from the nodes up to a single root, and every node has a domain at
/// each: where it has no parent, it stands for itself. Siblings are in the order of their names.
class DomainTree {
 public:
  struct Level {
    std::vector<std::string> names;
    /// As the network's objects count it.
    std::int32_t number = 0;
  };

  /// A node and its domains, from tier 1 up. A name is empty where it has none.
  struct Path {
    NodeId row = 0;
    std::string node;
    std::vector<std::string> domains;
    /// It is not in the network at all, and so meets no required level.
    bool is_outside = false;
  };

  /// `levels` begins with that of the nodes. `blocks` is the size of the table's NodeSets.
  DomainTree(std::vector<Level> levels, const std::vector<Path>& paths, std::size_t blocks);

  int top() const { return static_cast<int>(tiers_.size()) - 1; }
  DomainId root() const { return {top(), 0}; }
  std::size_t size_of(int tier) const { return tiers_[tier].size(); }

  /// Nothing if no tier has that name.
  std::optional<int> tier_named(const std::string& name) const;
  /// The highest tier whose number is not above that.
  int tier_up_to(std::int32_t number) const;
  const Level& level(int tier) const { return levels_[tier]; }
  /// Its first name, else `node` or `tier 2`.
  std::string title_of(int tier) const;

  const std::string& name(DomainId id) const { return at(id).name; }
  bool is_outside(DomainId id) const { return at(id).is_outside; }

  /// Nothing for a row that has no node.
  std::optional<DomainId> find(NodeId row) const {
    return row < by_row_.size() && by_row_[row] != none ? std::optional{DomainId{0, by_row_[row]}} : std::nullopt;
  }
  NodeId row_of(DomainId node) const { return rows_[node.index]; }

  DomainId parent(DomainId id) const { return {id.tier + 1, at(id).parent}; }
  DomainId ancestor(DomainId id, int tier) const {
    while (id.tier < tier) id = parent(id);
    return id;
  }
  bool contains(DomainId outer, DomainId inner) const { return ancestor(inner, outer.tier) == outer; }

  /// The domains of that tier within it, which may be its own.
  auto below(DomainId id, int tier) const {
    auto [first, end] = std::pair{id.index, id.index + 1};
    for (auto above = id.tier; above > tier; --above)
      std::tie(first, end) = std::pair{tiers_[above][first].first_child, tiers_[above][end - 1].end_child};
    return std::views::iota(first, end) | std::views::transform([tier](std::uint32_t i) { return DomainId{tier, i}; });
  }
  auto children(DomainId id) const { return below(id, id.tier - 1); }
  NodeSet nodes_in(DomainId id) const;

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Domain {
    std::string name;
    std::uint32_t parent = 0;
    std::uint32_t first_child = 0;
    std::uint32_t end_child = 0;
    bool is_outside = false;
  };

  const Domain& at(DomainId id) const { return tiers_[id.tier][id.index]; }

  std::vector<Level> levels_;
  std::vector<std::vector<Domain>> tiers_;
  std::vector<NodeId> rows_;
  std::vector<std::uint32_t> by_row_;
  std::size_t blocks_;
};

}  // namespace troupe

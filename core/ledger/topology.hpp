#pragma once

#include "core/ledger/node_set.hpp"

namespace troupe {

/// The domains of one label key: nodes share a domain if they have the same value.
struct Topology {
  using Domain = std::int32_t;
  static constexpr Domain nowhere = -1;

  /// The nodes that have the key.
  NodeSet nodes;
  /// Indexed by NodeId.
  std::vector<Domain> domain_of;
  /// The nodes in each domain.
  std::vector<SparseNodeSet> members;

  /// How many domains have a node of the set.
  std::size_t domains_in(const NodeSet& chosen) const {
    if (members.size() == nodes.count()) return (chosen & nodes).count();
    return std::ranges::count_if(members, [&](const SparseNodeSet& domain) { return chosen.overlaps(domain); });
  }
};

}  // namespace troupe

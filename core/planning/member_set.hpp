#pragma once

#include "core/planning/domain_room.hpp"
#include "core/planning/gang_topology.hpp"

namespace troupe {

/// Those of a gang's waiting members that are to be placed now, as a tree of the sets that must be close.
struct MemberSet {
  /// Members that the nodes have the same room for.
  struct Kind {
    const Pod* first;
    std::int32_t count = 0;
    /// What their room is sure not to be more than.
    Occupancy bound = Occupancy::by_filters;
    /// They differ in nothing, and bear on each other only by their requests. Counting then says all that filters
    /// would.
    bool is_plain = true;
  };

  /// Null for the members of one kind that are in none of their part's children.
  const TopologyPart* part = nullptr;
  /// Indexes of GangTopology's members: child by child, and otherwise ascending.
  std::vector<std::uint32_t> members;
  /// The commonest first.
  std::vector<Kind> kinds;
  /// They have all its members, or there are none. Those that ask come first, and then the larger.
  std::vector<MemberSet> children;
  /// Set if its members are of one kind and its children are equal, so that SpanSearch can place it at once.
  std::optional<SpanShape> shape;
  /// Some of its part's members have a node.
  bool has_placed = false;

  bool is_hard() const { return part && part->is_hard(); }

  static MemberSet of(const Ledger& ledger, const Profiles& profiles, const GangTopology& topology,
                      std::span<const Pod* const> pods);
};

}  // namespace troupe

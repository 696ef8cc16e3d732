#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/selector.hpp"
#include "core/model/topology_request.hpp"

namespace troupe {

/// Pods of which `min` must run together. The children of a gang's root are its parts, each of which starts with its
/// own minimum or not at all.
struct PodSet {
  std::string name;
  std::int32_t min = 1;
  std::vector<PodSet> children;
  /// How many children must have their minimum. Absent for all.
  std::optional<std::int32_t> min_children;
  /// If set, it has the pods of the group `name` in that namespace. With neither this nor a selector, it has the pods
  /// whose Membership names it as their part.
  std::string group_ns;
  std::optional<Selector> selector;
  /// If set, its only child is the pattern of one part for each tuple of these labels' values.
  std::optional<std::vector<std::string>> split_by;
  /// It has no member to spare.
  bool is_evicted_whole = false;
  std::optional<TopologyRequest> topology;

  bool operator==(const PodSet&) const = default;
};

/// How deep parts, and gangs of gangs, may be nested.
inline constexpr int most_part_depth = 8;

}  // namespace troupe

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/fields.hpp"

namespace troupe {

/// Asks that some members of a gang be close in the network. A level is the name of a tier.
struct TopologyRequest {
  /// Each run of `size` ranks requires the level.
  struct Slice {
    std::string level;
    std::int32_t size = 1;

    bool operator==(const Slice&) const = default;
  };

  /// The Topology object to look its levels up in, or empty.
  std::string topology;
  /// The lowest of these holds.
  std::vector<std::string> required;
  /// A required tier of the HyperNodes, by number.
  std::optional<std::int32_t> highest_tier;
  /// They only choose the network, since the closest placement is always sought.
  std::vector<std::string> preferred;
  std::vector<Slice> slices;
  /// It holds for the whole gang, even if it is written on a pod or on one of several PodGroups.
  bool is_for_whole_gang = false;
  /// The field of the PodGroup's `spec` that has the required level, with dots between, or empty.
  std::string field;

  bool is_hard() const { return !required.empty() || highest_tier || !slices.empty(); }
  bool operator==(const TopologyRequest&) const = default;
};

}  // namespace troupe

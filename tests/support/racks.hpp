#pragma once

#include "tests/support/queues.hpp"

namespace troupe::test {

/// The nodes RACK-0 and on, with the labels `rack` and `block`. A rack's name begins with its block's.
inline std::vector<Object> racks(const std::map<std::string, int>& sizes) {
  std::vector<Object> nodes;
  for (const auto& [rack, size] : sizes) {
    for (int i = 0; i < size; ++i)
      nodes.push_back(node(cat(rack, "-", i)).labels(cat("rack: ", rack, ", block: ", rack.substr(0, 1))));
  }
  return nodes;
}

inline Object blocks_and_racks() {
  return custom_object(Kind::kueue_topology, "fabric",
                       "levels: [{nodeLabel: block}, {nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]", "");
}

/// A PodGroup that requires the level.
inline Object group_within(const std::string& level, const std::string& name, int min, std::string_view more = "",
                           std::string_view rest = "") {
  return group(name, cat("minMember: ", min, ", networkTopology: {highestTierName: ", level, "}, ", more), rest);
}

}  // namespace troupe::test

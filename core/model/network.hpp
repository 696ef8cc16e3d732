#pragma once

#include <string>
#include <vector>

#include "core/model/queues.hpp"
#include "core/model/selector.hpp"

namespace troupe {

/// How many tiers a network may have above its nodes.
inline constexpr std::size_t most_tiers = 16;

/// One domain of the network that all HyperNodes form.
struct HyperNode {
  std::string name;
  std::string uid;
  /// Negative if it could not be read.
  std::int32_t tier = -1;
  std::string tier_name;
  // Its members.
  std::vector<std::string> hyper_nodes;
  std::vector<std::string> nodes;
  std::vector<std::string> node_patterns;
  std::vector<Selector> node_selectors;
  std::vector<Flaw> flaws;

  bool operator==(const HyperNode&) const = default;
};

/// A network that node labels define.
struct LabelTopology {
  struct Level {
    std::vector<std::string> names;
    /// The first of these labels that a node has gives its domain. With none, the level is the node itself.
    std::vector<std::string> keys;

    static Level of_key(const std::string& key) {
      return {{key}, key == "kubernetes.io/hostname" ? std::vector<std::string>{} : std::vector{key}};
    }
    auto operator<=>(const Level&) const = default;
  };

  std::string name;
  std::string uid;
  /// The widest first.
  std::vector<Level> levels;
  std::vector<Flaw> flaws;

  bool operator==(const LabelTopology&) const = default;
};

}  // namespace troupe

#pragma once

#include <map>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "core/ledger/node_set.hpp"
#include "core/model/node.hpp"

namespace troupe {

/// For each label, taint and image, the nodes that have it.
class NodeIndex {
 public:
  struct LabelKey {
    SparseNodeSet nodes;
    absl::flat_hash_map<std::string, SparseNodeSet> by_value;
  };
  using BySize = std::map<std::int64_t, SparseNodeSet>;

  void add(NodeId row, const Node& node);
  void remove(NodeId row, const Node& node);

  /// Null if no node has the key.
  const LabelKey* label(const std::string& key) const;
  /// Null if no node has the image.
  const BySize* image(const std::string& name) const;
  const std::map<Taint, SparseNodeSet>& taints() const { return taints_; }
  const SparseNodeSet& cordoned() const { return cordoned_; }

 private:
  absl::flat_hash_map<std::string, LabelKey> labels_;
  absl::flat_hash_map<std::string, BySize> images_;
  std::map<Taint, SparseNodeSet> taints_;
  SparseNodeSet cordoned_;
};

}  // namespace troupe

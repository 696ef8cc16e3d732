#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "core/ledger/node_index.hpp"
#include "core/ledger/resource_columns.hpp"

namespace troupe {

/// The nodes and the pods on them. A row outlives its node while pods are bound to the name.
class NodeTable {
 public:
  /// For each host port in use, how many pods of each row use it.
  using PortUsers = std::map<HostPort, absl::flat_hash_map<NodeId, int>>;

  NodeId put(const Shared<Node>& node);
  void remove(NodeId row);
  /// The pod must stay alive until it is removed.
  NodeId add_pod(const std::string& node_name, const Pod& pod);
  void remove_pod(NodeId row, const Pod& pod);

  /// The row of a node that exists.
  std::optional<NodeId> find(const std::string& name) const;
  const Shared<Node>& node(NodeId row) const { return rows_[row].node; }
  const std::string& name(NodeId row) const { return rows_[row].name; }
  std::span<const Pod* const> pods_on(NodeId row) const { return rows_[row].pods; }

  /// The rows whose node exists.
  const NodeSet& all() const { return present_; }
  NodeSet none() const { return NodeSet{present_.block_count()}; }
  std::size_t count() const { return count_; }
  /// A multiple of `block_size` that is above every row.
  std::size_t capacity() const { return present_.block_count() * block_size; }

  const ResourceColumns& resources() const { return resources_; }
  const NodeIndex& index() const { return index_; }
  const PortUsers& ports() const { return ports_; }

 private:
  struct Row {
    std::string name;
    Shared<Node> node;
    std::vector<const Pod*> pods;
  };

  NodeId row_for(const std::string& name);
  void clear_node(NodeId row);
  void free_if_unused(NodeId row);

  std::vector<Row> rows_;
  absl::flat_hash_map<std::string, NodeId> by_name_;
  std::set<NodeId> free_rows_;
  NodeSet present_;
  std::size_t count_ = 0;
  ResourceColumns resources_;
  NodeIndex index_;
  PortUsers ports_;
};

}  // namespace troupe

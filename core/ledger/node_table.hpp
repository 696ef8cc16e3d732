#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "core/ledger/node_index.hpp"
#include "core/ledger/pod_record.hpp"
#include "core/ledger/resource_columns.hpp"
#include "core/ledger/topology.hpp"
#include "core/model/counting.hpp"

namespace troupe {

/// A pending pod that is nominated to a node, or has it reserved.
struct Nominee {
  const Pod* pod;
  /// Held by the reservation rather than by a nomination.
  bool is_reserved = false;

  bool operator==(const Nominee&) const = default;
};

/// The nodes and the pods on them. A row outlives its node while pods are bound to the name.
class NodeTable {
 public:
  /// For each host port in use, how many pods of each row use it.
  using PortUsers = std::map<HostPort, absl::flat_hash_map<NodeId, int>>;

  NodeId put(const Shared<Node>& node);
  void remove(NodeId row);
  /// The record and its pod must stay alive until they are removed.
  NodeId add_pod(const std::string& node_name, const PodRecord& record);
  void remove_pod(NodeId row, const PodRecord& record);
  /// A nominated pod is not counted in the resource columns. The pod must stay alive until it is removed.
  NodeId add_nominee(const std::string& node_name, Nominee nominee);
  void remove_nominee(NodeId row, Nominee nominee);
  /// For a pod that is expected to leave a reserved row before the reserved start.
  void count_awaited(NodeId row, const Pod& pod, int change) {
    resources_.count_held(row, *pod.demand, &Held::awaited, change);
  }
  /// Keeps a deleted node's row while its pods are briefly removed and added back.
  void pin(NodeId row, int change) {
    rows_[row].pins += change;
    free_if_unused(row);
  }

  /// For a change to the row's devices, or to a pod on it that its record does not show.
  void touch(NodeId row) {
    ++rows_[row].version;
    resources_.touch(row);
  }
  void touch_all() {
    for (NodeId row = 0; row < rows_.size(); ++row) touch(row);
  }
  /// See ResourceColumns.
  void set_served(const std::vector<std::string>& names) {
    resources_.set_served(names);
    touch_all();
  }

  /// The row of a node that exists.
  std::optional<NodeId> find(const std::string& name) const;
  const Shared<Node>& node(NodeId row) const { return rows_[row].node; }
  const std::string& name(NodeId row) const { return rows_[row].name; }
  std::span<const Pod* const> pods_on(NodeId row) const { return rows_[row].pods; }
  std::span<const PodRecord* const> records_on(NodeId row) const { return rows_[row].records; }
  std::span<const Nominee> nominees_on(NodeId row) const { return rows_[row].nominees; }
  /// Changes whenever the row's node, pods or nominees do.
  std::uint64_t version(NodeId row) const { return rows_[row].version; }
  /// The rows that have nominees.
  const SparseNodeSet& nominated() const { return nominated_; }
  bool has_nominees_below(std::int32_t priority) const { return has_key_below(nominee_priorities_, priority); }
  /// Whether some nominee has a required anti-affinity.
  bool has_repelling_nominees() const { return repelling_nominees_ > 0; }

  /// Visits every placed pod with its row.
  template <class Visit>
  void for_each_pod(Visit visit) const {
    for (NodeId row = 0; row < rows_.size(); ++row) {
      for (const auto* pod : rows_[row].pods) visit(*pod, row);
    }
  }

  /// The rows whose node exists.
  const NodeSet& all() const { return present_; }
  NodeSet none() const { return NodeSet{present_.block_count()}; }
  NodeSet only(NodeId row) const {
    auto set = none();
    set.insert(row);
    return set;
  }
  /// The subset of `rows` whose node exists.
  NodeSet existing(const SparseNodeSet& rows) const {
    auto set = none();
    set |= rows;
    return std::move(set) & present_;
  }
  std::size_t count() const { return count_; }
  /// With those of nodes that are gone.
  std::size_t row_count() const { return rows_.size(); }
  /// A multiple of `block_size` that is above every row.
  std::size_t capacity() const { return present_.block_count() * block_size; }

  const ResourceColumns& resources() const { return resources_; }
  const NodeIndex& index() const { return index_; }
  const PortUsers& ports() const { return ports_; }
  /// Made on first use. Valid until `layout` changes.
  const Topology& topology(const std::string& key) const;
  /// Changes when a node comes, goes or is relabelled, or the table grows.
  std::uint64_t layout() const { return layout_; }

 private:
  struct Row {
    std::string name;
    Shared<Node> node;
    std::vector<const Pod*> pods;
    std::vector<const PodRecord*> records;
    std::vector<Nominee> nominees;
    std::uint64_t version = 1;
    int pins = 0;
  };

  void count_nominee(NodeId row, Nominee nominee, int change);
  NodeId row_for(const std::string& name);
  void clear_node(NodeId row);
  void free_if_unused(NodeId row);
  void note_new_layout();

  std::vector<Row> rows_;
  absl::flat_hash_map<std::string, NodeId> by_name_;
  std::set<NodeId> free_rows_;
  NodeSet present_;
  std::size_t count_ = 0;
  ResourceColumns resources_;
  NodeIndex index_;
  PortUsers ports_;
  SparseNodeSet nominated_;
  std::map<std::int32_t, std::int32_t> nominee_priorities_;
  std::int32_t repelling_nominees_ = 0;
  std::uint64_t layout_ = 0;
  mutable std::map<std::string, Topology> topologies_;
};

}  // namespace troupe

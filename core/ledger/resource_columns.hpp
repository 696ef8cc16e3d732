#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "core/ledger/node_set.hpp"
#include "core/model/node.hpp"
#include "core/model/pod.hpp"

namespace troupe {

/// The extremes of one resource over a block of nodes, which often settle the whole block.
struct BlockRange {
  std::uint64_t version = 0;
  std::int64_t least_free = 0;
  std::int64_t most_free = 0;
  std::int64_t least_allocatable = 0;
};

/// What is kept for pending pods on one node.
struct Held {
  Int128 nominated = 0;
  Int128 reserved = 0;
  /// On a reserved node, what the pods request that are expected to end before the reserved start.
  Int128 awaited = 0;
};

/// One resource on all nodes, indexed by NodeId. No value is negative.
struct Column {
  const std::int64_t* allocatable = nullptr;
  const std::int64_t* used = nullptr;

  const Held* held = nullptr;
  /// By block.
  BlockRange* ranges = nullptr;
  const std::uint64_t* versions = nullptr;

  const BlockRange& range_in(std::size_t block) const {
    if (ranges[block].version != versions[block]) find_range(block);
    return ranges[block];
  }
  void find_range(std::size_t block) const;
  bool operator==(const Column&) const = default;
};

/// What each node has and what its pods request, as one array of integers for each resource.
class ResourceColumns {
 public:
  void add_block();

  void add_node(NodeId row, const Node& node);
  void remove_node(NodeId row, const Node& node);
  void add_pod(NodeId row, const Demand& demand);
  /// `others` are the pods that stay on the node. A sum that has saturated is recomputed from them.
  void remove_pod(NodeId row, const Demand& demand, std::span<const Pod* const> others);
  /// `change` is +1 for a pod that comes and -1 for one that goes.
  void count_held(NodeId row, const Demand& demand, Int128 Held::* part, int change);

  void touch(NodeId row) { ++versions_[row / block_size]; }
  /// The extended resources that DeviceClasses serve.
  void set_served(const std::vector<std::string>& names);

  /// All zero for a resource that no node or pod has. Valid until the next change.
  Column column(std::string_view name) const;
  /// The same for the fit filter, which alone has `ranges`. It puts no limit on a served resource that the node lacks,
  /// since a claim is to meet that.
  Column fit_column(std::string_view name) const;
  /// The same with the default requests that scoring assumes for containers that set none.
  Column padded_column(std::string_view name) const;

  /// Changes whenever a value in the block does, and is never 0.
  std::uint64_t version(std::size_t block) const { return versions_[block]; }

 private:
  struct Values {
    std::vector<std::int64_t> allocatable;
    std::vector<std::int64_t> used;
    std::vector<Held> held;
    mutable std::vector<BlockRange> ranges;
    /// How many nodes and pods have the resource. The column is dropped at zero.
    std::size_t users = 0;
    /// For the fit filter, in place of `allocatable`. Empty unless the resource is served.
    std::vector<std::int64_t> limits;
    bool is_served = false;
  };
  using ByName = std::map<std::string, Values, std::less<>>;

  /// `own` is null for a resource that nothing has.
  Column column_of(std::string_view name, const Values* own) const;
  Values& acquire(std::string_view name);
  void release(ByName::iterator values);

  ByName by_name_;
  std::vector<std::int64_t> padded_cpu_;
  std::vector<std::int64_t> padded_memory_;
  std::vector<std::int64_t> pod_counts_;
  std::vector<std::int64_t> zeros_;
  std::vector<Held> nothing_held_;
  mutable std::vector<BlockRange> ranges_of_zeros_;
  std::vector<std::uint64_t> versions_;
};

}  // namespace troupe

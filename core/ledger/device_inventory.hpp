#pragma once

#include <absl/container/node_hash_map.h>

#include "core/ledger/changes.hpp"
#include "core/ledger/device_matcher.hpp"
#include "core/ledger/node_table.hpp"
#include "core/ledger/object_store.hpp"

namespace troupe {

/// The pools of devices, the nodes that they reach, and what selectors say of them. Any change to a device touches the
/// rows that it reaches, so that what is cached by row stays true.
class DeviceInventory {
 public:
  using Pools = absl::InlinedVector<const DevicePool*, 4>;

  /// What a change to the objects did.
  struct Update {
    /// The nodes whose own devices changed.
    std::set<std::string> nodes;
    /// The keys of the claims that hold devices of the pools that changed.
    std::set<std::string> claims;
    bool has_remote = false;
    /// Requests may now cost more or less.
    bool has_new_costs = false;
  };

  /// The references must outlive it.
  DeviceInventory(NodeTable& nodes, const ObjectStore& store) : nodes_{nodes}, store_{store} {}

  // Call these after the store applies the change. Either slice may be null.
  Update replace(const ResourceSlice* before, const Shared<ResourceSlice>* after);
  Update read_taint_rules();
  void read_classes();

  /// `change` is +1 or -1. Both must stay alive while they are counted.
  void count(const Allocation& allocation, const std::string& claim, int change, Changes& changes);

  /// Those with a device that the node could use, by name.
  Pools pools_on(NodeId row) const;
  Pools pools_named_by(const std::string& node) const;
  const std::vector<const DevicePool*>& remote_pools() const { return remote_; }
  /// Null if there is none.
  const DevicePool* find_pool(const DeviceResult& result) const;
  bool has_accelerators() const { return accelerator_pools_ > 0; }
  /// Of the node's own devices.
  const Accelerators& accelerators_on(NodeId row) const;

  /// Null if the class does not exist. It lasts until the objects next change.
  const DeviceMatcher* matcher(const std::string& device_class, const std::vector<std::string>& selectors) const;
  bool has_selector_errors() const { return has_selector_errors_; }
  /// By extended resource, the class that serves it.
  const std::map<std::string, const DeviceClass*, std::less<>>& served() const { return served_; }

 private:
  DevicePool& pool_named(const std::string& driver, const std::string& name);
  void drop_if_unused(const DevicePool& pool);
  template <class Edit>
  void rebuild(DevicePool& pool, Update& update, Edit edit);
  void index(const DevicePool& pool, int change, Update& update);
  void finish(Update& update);
  const SparseNodeSet& reach_of(const DevicePool& pool) const;
  template <class Visit>
  void for_each_row(const DevicePool& pool, Visit visit) const;

  NodeTable& nodes_;
  const ObjectStore& store_;
  /// By driver and name.
  absl::node_hash_map<std::pair<std::string, std::string>, DevicePool> pools_;
  absl::flat_hash_map<std::string, std::vector<const DevicePool*>> by_node_;
  std::vector<const DevicePool*> remote_;
  std::int64_t accelerator_pools_ = 0;
  std::vector<Object> rule_objects_;
  std::vector<const DeviceTaintRule*> rules_;
  std::map<std::string, const DeviceClass*, std::less<>> served_;

  /// By class, and then by a request's selectors.
  mutable std::map<std::string, std::map<std::vector<std::string>, DeviceMatcher>> matchers_;
  mutable std::size_t matcher_count_ = 0;
  std::size_t most_matchers_ = 256;
  mutable bool has_selector_errors_ = false;
  /// For the remote pools, as of that layout of the node table.
  mutable absl::node_hash_map<const DevicePool*, SparseNodeSet> reach_;
  mutable std::uint64_t layout_ = 0;
  /// By row, with the row's version.
  mutable std::vector<std::pair<std::uint64_t, Accelerators>> accelerators_;
};

}  // namespace troupe

#pragma once

#include <map>
#include <set>
#include <span>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "core/model/devices.hpp"

namespace troupe {

/// Shares of a device are counted in thousandths.
inline constexpr std::int64_t whole_device = 1000;

/// What a request takes of each of a device's capacities, in their order. Empty if it takes the device whole.
using Consumption = absl::InlinedVector<std::int64_t, 2>;

/// What is held of one pool. The vectors follow those of its DevicePool.
struct PoolUse {
  /// By device, how many results hold it whole, and how many hold a share of it.
  std::vector<std::int32_t> holders;
  std::vector<std::int32_t> sharers;
  std::vector<Int128> consumed;
  std::vector<Int128> drawn;

  bool is_held(std::size_t device) const { return holders[device] + sharers[device] > 0; }
  /// Each figure becomes the higher of the two.
  void raise_to(const PoolUse& other);
};

/// What decides the cost of a share of a device.
struct DeviceShape {
  std::string driver;
  Shared<FlatMap<DeviceCapacity>> capacity;
  bool is_shared = false;
  /// Of all of it, in thousandths of a whole device. A partition's is less.
  std::int64_t cost = whole_device;

  /// Nothing if the device cannot serve the request even when it is free.
  std::optional<Consumption> consumption_of(const DeviceRequest& request) const;
  /// For a result that someone may have written for an earlier state of the device.
  Consumption consumption_of(const DeviceResult& result) const;
  std::int64_t cost_of(const Consumption& consumed) const;

  bool operator==(const DeviceShape&) const = default;
};

/// The accelerators of one node, as DevicePacking sees them.
struct Accelerators {
  std::int64_t count = 0;
  /// In thousandths: the sum of what is free, and of f(1000 - f)/1000 for each that has f free.
  std::int64_t free = 0;
  std::int64_t fragments = 0;

  void add(std::int64_t free_share) {
    ++count;
    free += free_share;
    fragments += free_share * (whole_device - free_share) / whole_device;
  }
};

/// The devices of one pool of one driver, and what is held of them.
class DevicePool {
 public:
  struct Counter {
    std::string name;
    std::int64_t value = 0;
  };
  struct CounterSet {
    std::string name;
    /// Its range of `counters`.
    std::size_t first = 0;
    std::size_t end = 0;
    std::optional<std::size_t> memory;
  };
  struct Entry {
    const Device* device = nullptr;
    DeviceShape shape;
    /// Where its capacities begin in `PoolUse::consumed`.
    std::size_t first_capacity = 0;
    /// Its first counter set.
    std::optional<std::size_t> set;
    /// A counter and an amount.
    std::vector<std::pair<std::size_t, std::int64_t>> draws;
    /// With those of DeviceTaintRules.
    std::vector<Taint> taints;
  };

  DevicePool(std::string driver, std::string name) : driver_{std::move(driver)}, name_{std::move(name)} {}

  /// By name, of all generations. Call `build` after a change.
  std::map<std::string, Shared<ResourceSlice>> slices;
  void build(std::span<const DeviceTaintRule* const> rules);
  /// `change` is +1 or -1. The result and the key of its claim must stay alive while they are counted.
  void count(const DeviceResult& result, const std::string& claim, int change);
  bool is_unused() const { return slices.empty() && results_.empty(); }

  const std::string& driver() const { return driver_; }
  const std::string& name() const { return name_; }
  /// Why it offers nothing, or empty.
  const std::string& fault() const { return fault_; }
  /// By slice name and place in the slice.
  const std::vector<Entry>& devices() const { return devices_; }
  const std::vector<CounterSet>& sets() const { return sets_; }
  const std::vector<Counter>& counters() const { return counters_; }
  /// Those that its slices and devices name.
  const std::set<std::string>& nodes() const { return nodes_; }
  /// Whether some device is reached by a selector, or from all nodes.
  bool is_remote() const { return is_remote_; }
  const PoolUse& use() const { return use_; }
  const PoolUse& no_use() const { return no_use_; }
  /// By result, its claim's key.
  const absl::flat_hash_map<const DeviceResult*, const std::string*>& results() const { return results_; }

  // These work on `use` or on a copy of it.
  void take(PoolUse& use, std::size_t device, bool is_share, const Consumption& consumed, int change) const;
  void take(PoolUse& use, const DeviceResult& result, int change) const;
  bool has_room(const PoolUse& use, std::size_t device, const Consumption& consumed) const;
  /// The first counter that the device would overdraw.
  std::optional<std::size_t> short_counter(const PoolUse& use, std::size_t device) const;
  /// In thousandths, of the device's scarcest capacity or of its counter set.
  std::int64_t free_share(const PoolUse& use, std::size_t device) const;
  void add_accelerators(const PoolUse& use, const std::string& node, Accelerators& sum) const;
  /// Visits the node's own devices that have memory, and of the partitions of one counter set only the first.
  template <class Visit>
  void for_each_accelerator(const std::string& node, Visit visit) const {
    absl::InlinedVector<bool, 16> is_counted(sets_.size());
    for (std::size_t i = 0; i < devices_.size() && has_accelerators_; ++i) {
      const auto& entry = devices_[i];
      if (entry.device->reach.node == node && is_accelerator(entry) &&
          !(entry.set && std::exchange(is_counted[*entry.set], true)))
        visit(i);
    }
  }
  bool has_accelerators() const { return has_accelerators_; }

  /// Null if it has none of that name.
  const Entry* find(const std::string& device) const;

 private:
  void add_sets(const ResourceSlice& slice);
  void add_device(const ResourceSlice& slice, const Device& device, std::span<const DeviceTaintRule* const> rules);
  void add_draws(const ResourceSlice& slice, Entry& entry);
  bool is_accelerator(const Entry& entry) const;

  std::string driver_;
  std::string name_;
  std::string fault_;
  std::vector<Entry> devices_;
  absl::flat_hash_map<std::string, std::size_t> by_name_;
  std::vector<CounterSet> sets_;
  /// By slice and name. With an empty slice, the first of that name in the pool.
  std::map<std::pair<std::string, std::string>, std::size_t> sets_by_name_;
  std::vector<Counter> counters_;
  std::set<std::string> nodes_;
  bool is_remote_ = false;
  bool has_accelerators_ = false;
  PoolUse use_;
  PoolUse no_use_;
  absl::flat_hash_map<const DeviceResult*, const std::string*> results_;
};

}  // namespace troupe

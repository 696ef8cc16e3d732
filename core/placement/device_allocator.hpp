#pragma once

#include <functional>
#include <list>
#include <ranges>

#include "core/ledger/device_fits.hpp"
#include "core/ledger/device_inventory.hpp"

namespace troupe {

/// What is held of each pool, with changes that the ledger does not see.
class PoolUses {
 public:
  explicit PoolUses(bool is_all_free = false) : is_all_free_{is_all_free} {}

  const PoolUse& of(const DevicePool& pool) const;
  PoolUse& edit(const DevicePool& pool);
  void raise_to(const PoolUses& other);

 private:
  bool is_all_free_;
  std::list<std::pair<const DevicePool*, PoolUse>> own_;
};

/// Finds devices for some claims together on one node, by a search that counts before it tries, and tries one of each
/// set of interchangeable devices.
class DeviceAllocator {
 public:
  static constexpr int most_steps = 10'000;

  struct Claim {
    const ClaimSpec* spec = nullptr;
    /// If set, only its entries and devices are tried.
    const Allocation* only = nullptr;
  };

  /// A device that a request could have if it were free.
  struct Candidate {
    /// Its place among the node's devices.
    std::size_t slot = 0;
    const DevicePool* pool = nullptr;
    std::size_t index = 0;
    Consumption consumed;
    /// For each constraint of its request.
    absl::InlinedVector<const DeviceAttribute*, 1> values;

    const DevicePool::Entry& entry() const { return pool->devices()[index]; }
  };

  /// One entry of a request.
  struct Option {
    const DeviceRequest* request = nullptr;
    std::size_t claim = 0;
    /// Its place in `firstAvailable`, or -1.
    int rank = -1;
    std::int64_t count = 0;
    std::vector<Candidate> candidates;
    absl::InlinedVector<std::size_t, 1> constraints;
    /// How many devices pass its selectors.
    std::int64_t matching = 0;
    /// Why one of the node's devices is no candidate, or why it cannot be met at all. Empty if nothing says.
    std::string obstacle;
    /// Of a selector.
    std::string error;
    bool is_hopeless = false;
  };

  struct Pick {
    const Option* option;
    const Candidate* candidate;
  };

  /// The references must outlive it. That many entries of each `firstAvailable` are left out, but never the last.
  DeviceAllocator(const DeviceInventory& devices, const NodeTable& nodes, NodeId row, std::span<const Claim> claims,
                  int skipped_entries = 0);
  DeviceAllocator(const DeviceAllocator&) = delete;
  DeviceAllocator& operator=(const DeviceAllocator&) = delete;

  /// If set, it must approve of the whole allocation.
  std::function<bool(std::span<const Pick>)> accepts;
  /// If set, the tightest fit is judged by this use.
  const PoolUses* order_by = nullptr;

  /// On success the picks are left counted in `uses`. It may run again, for one more pod.
  AllocationOutcome run(PoolUses& uses);
  /// In the order of the requests.
  std::span<const Pick> picks() const { return picks_; }
  /// For each request, its entries.
  const std::vector<std::vector<Option>>& requests() const { return requests_; }
  const DeviceInventory::Pools& pools() const { return pools_; }

 private:
  using Order = absl::InlinedVector<const Candidate*, 16>;
  struct Constraint {
    const DeviceConstraint* rule;
    std::vector<const DeviceAttribute*> values;
  };

  void add_claim(std::size_t index, const Claim& claim, int skipped_entries);
  void add_candidates(Option& option, const Allocation* only) const;
  void add_candidate(Option& option, Candidate candidate) const;

  bool search(std::size_t request);
  bool take(std::size_t request, const Option& option, std::span<const Candidate* const> rest, std::int64_t left);
  void count(const Pick& pick, int change);
  bool is_available(const Option& option, const Candidate& candidate) const;
  Order available_for(const Option& option) const;
  void sort(Order& order) const;
  std::int64_t most_of(const Option& option, std::span<const Candidate* const> candidates) const;
  std::int64_t most_by_counters(const Order& candidates) const;
  bool could_meet_from(std::size_t request) const;
  bool are_alike(const Candidate& a, const Candidate& b);

  const DeviceInventory& devices_;
  const Node& node_;
  DeviceInventory::Pools pools_;
  std::vector<std::vector<Option>> requests_;
  std::vector<Constraint> constraints_;
  /// By slot, the options that it is a candidate of. Made at the first step back.
  absl::flat_hash_map<std::size_t, std::vector<const Option*>> options_by_slot_;

  PoolUses* uses_ = nullptr;
  std::vector<Pick> picks_;
  int steps_ = 0;
};

}  // namespace troupe

#pragma once

#include <memory>

#include "core/ledger/device_pool.hpp"
#include "core/model/resources.hpp"

namespace troupe {

enum class AllocationOutcome : std::uint8_t { allocated, impossible, timed_out };

/// What a search has shown of some claims on one node, with no nominees and no limits.
struct DeviceFit {
  /// Of the row.
  std::uint64_t version = 0;
  AllocationOutcome outcome = AllocationOutcome::impossible;
  /// The sum that DynamicResources scores.
  std::int32_t preference = 0;
  /// With the claims allocated.
  Accelerators after;

  /// Of the request for plain, whole devices that has the least to spare: how many it wants, and how many are free.
  std::int64_t wanted = 0;
  std::int64_t free = 0;

  // These are worked out when they are first needed.
  std::optional<bool> fits_when_free;
  /// By Yields, for a pod that leaves room for all nominees.
  std::array<std::optional<bool>, 4> fits_beside_nominees;
  /// How many such pods it takes as it is, and with every device free, counted up to `second`.
  std::array<std::pair<std::int64_t, std::int64_t>, 2> room{};
};

/// The DeviceFits of the demands that were last asked about. A placement changes one row, so only that is searched
/// again.
class DeviceFits {
 public:
  /// By block of nodes: its version, and the nodes of which something is true.
  using Blocks = std::vector<std::pair<std::uint64_t, std::uint64_t>>;
  struct Table {
    Shared<DeviceDemand> demand;
    std::vector<DeviceFit> nodes;
    Blocks fitting;
    Blocks fitting_when_free;
    Blocks timed_out;
    /// The most of each resource that the devices of any fit have cost.
    Amounts dearest;
  };

  /// `pending` has the places in the demand of the claims that are not allocated yet.
  std::shared_ptr<Table> find(const Shared<DeviceDemand>& demand, const std::vector<std::size_t>& pending,
                              int skipped_entries) {
    constexpr std::size_t most_tables = 128;
    const std::tuple key{demand.get(), pending, skipped_entries};
    if (const auto known = tables_.find(key); known != tables_.end()) return known->second;
    if (tables_.size() == most_tables) tables_.clear();
    return tables_[key] = std::make_shared<Table>(demand);
  }

 private:
  absl::flat_hash_map<std::tuple<const DeviceDemand*, std::vector<std::size_t>, int>, std::shared_ptr<Table>> tables_;
};

}  // namespace troupe

#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "core/ledger/resource_columns.hpp"

// The hot loop: whether a pod's requests fit each node, and the two resource scores.

namespace troupe {

enum class Strategy : std::uint8_t { least_allocated, most_allocated, capacity_ratio };

struct ScanTerm {
  Column column;
  /// The pod's request for the resource.
  std::int64_t ask = 0;
  std::int64_t weight = 1;
  /// Set only in `ScanPlan::fit`.
  std::string_view resource;
};

/// The score of RequestedToCapacityRatio for each percentage of use.
using RatioTable = std::array<double, 101>;

/// NodeResourcesFit's score.
struct AllocationPlan {
  std::vector<ScanTerm> terms;
  Strategy strategy = Strategy::least_allocated;
  const RatioTable* ratio_table = nullptr;
};

struct ScannedBlock;

/// A weight of 0 leaves that score out.
struct ScanPlan {
  std::vector<ScanTerm> fit;
  AllocationPlan allocation;
  std::int64_t allocation_weight = 0;
  std::vector<ScanTerm> balance;
  std::int64_t balance_weight = 0;
  /// The score is of how the pod changes the balance.
  bool is_balance_relative = false;
  /// If set, it has the last word on the totals of each block that is scanned.
  std::function<void(std::size_t block, ScannedBlock&)> rescore;
};

inline bool fits(const ScanTerm& term, NodeId node) {
  return term.ask <= term.column.allocatable[node] - term.column.used[node];
}

std::int64_t allocation_score(const AllocationPlan& plan, NodeId node);
std::int64_t balance_score(std::span<const ScanTerm> terms, NodeId node, bool is_relative = false);

struct ScannedBlock {
  /// The weighted sum of the scores, or -1 where the pod does not fit.
  std::array<std::int64_t, block_size> totals;
  std::uint64_t fitting;
  /// The largest of `totals`.
  std::int64_t top;

  bool operator==(const ScannedBlock&) const = default;
};

using ScanKernel = void (*)(const ScanPlan& plan, std::size_t block, ScannedBlock& out);

/// The reference implementation. Every other kernel must give exactly the same results.
void scan_scalar(const ScanPlan& plan, std::size_t block, ScannedBlock& out);

/// Null unless this processor has AVX2.
ScanKernel avx2_kernel();

inline ScanKernel fastest_kernel() {
  const auto vectorised = avx2_kernel();
  return vectorised ? vectorised : scan_scalar;
}

}  // namespace troupe

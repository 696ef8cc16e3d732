#pragma once

#include <optional>

#include "core/placement/scan.hpp"

namespace troupe {

/// The fast path for a Demand that is not in the RankingCache. A single-precision pass with no division gives an upper
/// bound on each block's best score, and only the blocks that could still win are scanned exactly.
class ScoreBounds {
 public:
  /// Whether the fast path applies: it needs AVX2, and LeastAllocated scoring on two resources.
  static bool serves(const ScanPlan& plan);

  /// Computes the bounds, and returns the candidates that the pod fits on.
  NodeSet estimate(NodeSet candidates, const ScanPlan& plan, const ResourceColumns& columns);
  /// As `Ranking::winner`. `feasible` must be a subset of what the last `estimate` returned.
  std::optional<NodeId> winner(const NodeSet& feasible, const ScanPlan& plan, ScanKernel kernel, NodeId start) const;

  /// One resource on one block, in percent of each node's allocatable.
  struct Percentages {
    std::array<float, block_size> free;
    std::array<float, block_size> per_unit;
  };

  struct Block {
    /// For the two terms of the allocation score, and then those of the balance.
    std::array<Percentages, 4> terms;
    std::uint64_t version = 0;
    /// Nodes that lack one of the resources, and so are scored by other rules.
    std::uint64_t irregular = 0;
  };

 private:
  void refresh(std::size_t block, std::uint64_t version);

  std::array<Column, 4> columns_;
  std::vector<Block> blocks_;
  std::vector<std::int64_t> bounds_;
};

}  // namespace troupe

#pragma once

#include <array>
#include <limits>
#include <list>
#include <optional>

#include <absl/container/flat_hash_map.h>

#include "core/placement/scan.hpp"

namespace troupe {

/// Finds the node with the highest score. Enter nodes in NodeId order. A tie goes to the first from `start` on.
class BestNode {
 public:
  explicit BestNode(NodeId start) : start_{start} {}

  bool would_lose(std::size_t node, std::int64_t total) const { return key(node, total) <= best_; }

  void enter(NodeId node, std::int64_t total) {
    if (would_lose(node, total)) return;
    best_ = key(node, total);
    winner_ = node;
  }

  std::optional<NodeId> winner() const { return winner_; }

 private:
  std::int64_t key(std::size_t node, std::int64_t total) const { return (2 * total) + (node >= start_ ? 1 : 0); }

  NodeId start_;
  std::int64_t best_ = std::numeric_limits<std::int64_t>::min();
  std::optional<NodeId> winner_;
};

/// Caches the scan's results for one profile and Demand between pods. Each block of nodes keeps its best score and is
/// rescanned only after it changes, so picking a node mostly compares blocks.
class Ranking {
 public:
  /// Rescans the changed blocks of `candidates`, and returns the candidates that the pod fits on.
  NodeSet refresh(NodeSet candidates, const ScanPlan& plan, const ResourceColumns& columns, ScanKernel kernel);

  /// The node with the highest score. A tie goes to the first from `start` on, wrapping round. `feasible` must come
  /// from the last refresh.
  std::optional<NodeId> winner(const NodeSet& feasible, NodeId start = 0) const;

  std::int64_t total(NodeId node) const { return blocks_[node / block_size].totals[node % block_size]; }

  void forget() { std::ranges::fill(heads_, Head{}); }

 private:
  /// A block's summary, stored apart from the per-node scores so that comparing blocks reads little memory.
  struct Head {
    std::uint64_t version = 0;
    std::uint64_t fitting = 0;
    std::int64_t top = -1;
  };

  std::vector<Head> heads_;
  std::vector<ScannedBlock> blocks_;
};

/// An LRU cache of rankings, by profile and Demand.
class RankingCache {
 public:
  static constexpr std::size_t capacity = 64;

  /// The profile and the demand are the whole key, since the scan reads nothing else of a pod.
  Ranking& find(std::size_t profile, const Shared<Demand>& demand);
  Ranking& one_off() {
    one_off_.forget();
    return one_off_;
  }
  /// Whether the ranking is the uncached one, which the next `find` may overwrite.
  bool is_one_off(const Ranking& ranking) const { return &ranking == &one_off_; }

 private:
  using Signature = std::pair<std::size_t, Shared<Demand>>;
  using Entries = std::list<std::pair<Signature, Ranking>>;

  Entries by_recency_;
  absl::flat_hash_map<Signature, Entries::iterator> by_signature_;
  /// A key is cached only when it is seen a second time, so one-off pods do not push out other entries.
  std::array<std::size_t, 1024> seen_hashes_{};
  Ranking one_off_;
};

}  // namespace troupe

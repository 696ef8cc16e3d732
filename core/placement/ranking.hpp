#pragma once

#include <array>
#include <limits>
#include <list>
#include <optional>

#include <absl/container/flat_hash_map.h>

#include "core/placement/scan.hpp"

namespace troupe {

/// Finds the node with the top total. Nodes enter in the table's order, and of equals the first from `start` on wins.
class Contest {
 public:
  explicit Contest(NodeId start) : start_{start} {}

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

/// The scan's results for one signature, kept between pods. It is a tournament in two rounds: each block keeps its
/// top score and is scanned again only after it has changed, and the blocks then play each other.
class Ranking {
 public:
  /// Brings the blocks of `candidates` up to date, and returns the candidates that have room.
  NodeSet refresh(NodeSet candidates, const ScanPlan& plan, const ResourceColumns& columns, ScanKernel kernel);

  /// Of the nodes with the top total, the first from `start` on, or else the first. `feasible` must come from the last
  /// refresh.
  std::optional<NodeId> winner(const NodeSet& feasible, NodeId start = 0) const;

  std::int64_t total(NodeId node) const { return blocks_[node / block_size].totals[node % block_size]; }

  void forget() { std::ranges::fill(heads_, Head{}); }

 private:
  /// What the second round reads of a block, packed apart from the totals.
  struct Head {
    std::uint64_t version = 0;
    std::uint64_t fitting = 0;
    std::int64_t top = -1;
  };

  std::vector<Head> heads_;
  std::vector<ScannedBlock> blocks_;
};

/// The rankings of the signatures seen most recently.
class RankingCache {
 public:
  static constexpr std::size_t capacity = 64;

  /// The scan reads nothing but the profile and the demand.
  Ranking& find(std::size_t profile, const Shared<Demand>& demand);
  /// Whether the next `find` will overwrite it.
  bool is_one_off(const Ranking& ranking) const { return &ranking == &one_off_; }

 private:
  using Signature = std::pair<std::size_t, Shared<Demand>>;
  using Entries = std::list<std::pair<Signature, Ranking>>;

  Entries by_recency_;
  absl::flat_hash_map<Signature, Entries::iterator> by_signature_;
  /// A signature earns an entry when it comes a second time, so one-off pods push nothing out.
  std::array<std::size_t, 1024> seen_hashes_{};
  Ranking one_off_;
};

}  // namespace troupe

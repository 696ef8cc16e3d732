#include "core/placement/ranking.hpp"

namespace troupe {

NodeSet Ranking::refresh(NodeSet candidates, const ScanPlan& plan, const ResourceColumns& columns, ScanKernel kernel) {
  heads_.resize(candidates.block_count());
  blocks_.resize(candidates.block_count());
  for (std::size_t i = 0; i < heads_.size(); ++i) {
    if (candidates.block(i) == 0) continue;
    if (heads_[i].version != columns.version(i)) {
      kernel(plan, i, blocks_[i]);
      if (plan.rescore) plan.rescore(i, blocks_[i]);
      heads_[i] = {columns.version(i), blocks_[i].fitting, blocks_[i].top};
    }
    candidates.set_block(i, candidates.block(i) & heads_[i].fitting);
  }
  return candidates;
}

std::optional<NodeId> Ranking::winner(const NodeSet& feasible, NodeId start) const {
  BestNode contest{start};
  for (std::size_t i = 0; i < heads_.size(); ++i) {
    if (contest.would_lose(((i + 1) * block_size) - 1, heads_[i].top)) continue;
    for_each_bit(i, feasible.block(i), [&](NodeId node) { contest.enter(node, total(node)); });
  }
  return contest.winner();
}

Ranking& RankingCache::find(std::size_t profile, const Shared<Demand>& demand) {
  Signature signature{profile, demand};
  if (const auto known = by_signature_.find(signature); known != by_signature_.end()) {
    by_recency_.splice(by_recency_.begin(), by_recency_, known->second);
    return known->second->second;
  }
  const auto hash = absl::Hash<Signature>{}(signature);
  if (std::exchange(seen_hashes_[hash % seen_hashes_.size()], hash) != hash) return one_off();
  if (by_recency_.size() == capacity) {
    by_signature_.erase(by_recency_.back().first);
    by_recency_.pop_back();
  }
  by_recency_.emplace_front(signature, Ranking{});
  by_signature_.emplace(std::move(signature), by_recency_.begin());
  return by_recency_.front().second;
}

}  // namespace troupe

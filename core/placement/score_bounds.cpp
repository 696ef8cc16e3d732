#include "core/placement/score_bounds.hpp"

#include "core/placement/ranking.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace troupe {
namespace {

/// Totals up to here are exact in single precision.
constexpr std::int64_t highest_bound = std::int64_t{1} << 24;

std::array<ScanTerm, 4> scored_terms(const ScanPlan& plan) {
  return {plan.allocation.terms[0], plan.allocation.terms[1], plan.balance[0], plan.balance[1]};
}

#ifdef __x86_64__

__attribute__((target("avx2"))) std::uint64_t fitting_in(const ScanPlan& plan, std::size_t block) {
  std::uint64_t failing = 0;
  for (const auto& term : plan.fit) {
    const auto* range = term.column.ranges ? &term.column.range_in(block) : nullptr;
    if (range && term.ask > range->most_free) return 0;
    if (range && term.ask <= range->least_free) continue;
    const auto ask = _mm256_set1_epi64x(term.ask);
    const auto* allocatable = reinterpret_cast<const __m256i*>(term.column.allocatable + (block * block_size));
    const auto* used = reinterpret_cast<const __m256i*>(term.column.used + (block * block_size));
#pragma GCC unroll 16
    for (std::size_t i = 0; i < block_size / 4; ++i) {
      const auto lacks = _mm256_cmpgt_epi64(ask, _mm256_loadu_si256(allocatable + i) - _mm256_loadu_si256(used + i));
      failing |= static_cast<std::uint64_t>(_mm256_movemask_pd(_mm256_castsi256_pd(lacks))) << (4 * i);
    }
  }
  return ~failing;
}

/// The percentage that would be free after placing the pod, on the eight nodes from `row` on.
__attribute__((target("avx2"), always_inline)) inline __m256 percent_left(const ScoreBounds::Percentages& term,
                                                                          std::size_t row, float ask) {
  const auto left = _mm256_loadu_ps(&term.free[row]) - (ask * _mm256_loadu_ps(&term.per_unit[row]));
  return _mm256_max_ps(left, _mm256_setzero_ps());
}

__attribute__((target("avx2"))) std::int64_t ceiling_of(const ScoreBounds::Block& block, std::uint64_t nodes,
                                                        const ScanPlan& plan) {
  // Far above the rounding error of a percentage, so that no floor comes out too low.
  constexpr float slack = 1e-3F;
  const auto terms = scored_terms(plan);
  std::array<float, 4> asks{};
  std::ranges::transform(terms, asks.begin(), [](const ScanTerm& term) { return static_cast<float>(term.ask); });
  const auto first_part = static_cast<float>(terms[0].weight) / static_cast<float>(terms[0].weight + terms[1].weight);
  const auto lane_bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
  auto top = _mm256_setzero_ps();
  for (std::size_t row = 0; row < block_size; row += 8) {
    const auto first = _mm256_floor_ps(percent_left(block.terms[0], row, asks[0]) + slack);
    const auto second = _mm256_floor_ps(percent_left(block.terms[1], row, asks[1]) + slack);
    const auto allocation = _mm256_floor_ps(second + (first_part * (first - second)) + slack);
    const auto skew = percent_left(block.terms[2], row, asks[2]) - percent_left(block.terms[3], row, asks[3]);
    const auto balance = _mm256_floor_ps((100 + slack) - (0.5F * _mm256_max_ps(skew, -skew)));
    const auto totals =
        (static_cast<float>(plan.allocation_weight) * allocation) + (static_cast<float>(plan.balance_weight) * balance);
    const auto counts = _mm256_cmpeq_epi32(_mm256_set1_epi32(static_cast<int>(nodes >> row)) & lane_bits, lane_bits);
    top = _mm256_max_ps(top, _mm256_and_ps(totals, _mm256_castsi256_ps(counts)));
  }
  return static_cast<std::int64_t>(std::max({top[0], top[1], top[2], top[3], top[4], top[5], top[6], top[7]}));
}

#else

// Never called: `serves` is false without AVX2.
std::uint64_t fitting_in(const ScanPlan&, std::size_t) { std::abort(); }
std::int64_t ceiling_of(const ScoreBounds::Block&, std::uint64_t, const ScanPlan&) { std::abort(); }

#endif

}  // namespace

bool ScoreBounds::serves(const ScanPlan& plan) {
  return !plan.rescore && plan.allocation.strategy == Strategy::least_allocated && plan.allocation.terms.size() == 2 &&
         plan.balance.size() == 2 && !plan.is_balance_relative &&
         100 * (plan.allocation_weight + plan.balance_weight) < highest_bound && avx2_kernel();
}

NodeSet ScoreBounds::estimate(NodeSet candidates, const ScanPlan& plan, const ResourceColumns& columns) {
  std::array<Column, 4> scored;
  std::ranges::transform(scored_terms(plan), scored.begin(), &ScanTerm::column);
  if (std::exchange(columns_, scored) != scored || blocks_.size() != candidates.block_count()) {
    blocks_.assign(candidates.block_count(), {});
    bounds_.resize(blocks_.size());
  }
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    if (candidates.block(i) != 0) candidates.set_block(i, candidates.block(i) & fitting_in(plan, i));
    const auto nodes = candidates.block(i);
    bounds_[i] = -1;
    if (nodes == 0) continue;
    if (blocks_[i].version != columns.version(i)) refresh(i, columns.version(i));
    bounds_[i] = (nodes & blocks_[i].irregular) != 0 ? highest_bound : ceiling_of(blocks_[i], nodes, plan);
  }
  return candidates;
}

std::optional<NodeId> ScoreBounds::winner(const NodeSet& feasible, const ScanPlan& plan, ScanKernel kernel,
                                          NodeId start) const {
  // Scan the block with the highest bound first. Its best score lets us skip every block with a lower bound.
  const std::size_t likeliest = std::ranges::max_element(bounds_) - bounds_.begin();
  ScannedBlock known{};
  ScannedBlock other{};
  kernel(plan, likeliest, known);
  std::int64_t floor = 0;
  for_each_bit(0, feasible.block(likeliest), [&](NodeId row) { floor = std::max(floor, known.totals[row]); });

  BestNode contest{start};
  for (std::size_t i = 0; i < bounds_.size(); ++i) {
    if (bounds_[i] < floor || contest.would_lose(((i + 1) * block_size) - 1, bounds_[i])) continue;
    if (i != likeliest) kernel(plan, i, other);
    const auto& totals = (i == likeliest ? known : other).totals;
    for_each_bit(i, feasible.block(i), [&](NodeId node) { contest.enter(node, totals[node % block_size]); });
  }
  return contest.winner();
}

void ScoreBounds::refresh(std::size_t block, std::uint64_t version) {
  auto& cached = blocks_[block];
  cached.version = version;
  cached.irregular = 0;
  for (std::size_t term = 0; term < columns_.size(); ++term) {
    const auto* allocatable = columns_[term].allocatable + (block * block_size);
    const auto* used = columns_[term].used + (block * block_size);
    auto& [free, per_unit] = cached.terms[term];
    for (NodeId row = 0; row < block_size; ++row) {
      if (allocatable[row] == 0) cached.irregular |= bit_of(row);
      per_unit[row] = 100 / static_cast<float>(std::max<std::int64_t>(1, allocatable[row]));
      free[row] = static_cast<float>(allocatable[row] - used[row]) * per_unit[row];
    }
  }
}

}  // namespace troupe

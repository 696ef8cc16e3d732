#include "core/placement/scan.hpp"

#include <cmath>

namespace troupe {
namespace {

std::int64_t percent(std::int64_t part, std::int64_t whole) {
  return part <= max_amount / 100 ? part * 100 / whole : static_cast<std::int64_t>(Int128{part} * 100 / whole);
}

/// The node's requested amount with the pod added, capped at allocatable.
std::int64_t taken(const ScanTerm& term, NodeId node) {
  return std::min(term.column.allocatable[node], saturating_add(term.column.used[node], term.ask));
}

template <class Visit>
void for_each_fraction(std::span<const ScanTerm> terms, NodeId node, bool with_pod, Visit visit) {
  for (auto term : terms) {
    if (!with_pod) term.ask = 0;
    const auto allocatable = term.column.allocatable[node];
    if (allocatable > 0) visit(static_cast<double>(taken(term, node)) / static_cast<double>(allocatable));
  }
}

std::int64_t balance_of(std::span<const ScanTerm> terms, NodeId node, bool with_pod) {
  double count = 0;
  double sum = 0;
  double difference = 0;
  for_each_fraction(terms, node, with_pod, [&](double fraction) {
    ++count;
    sum += fraction;
    difference = fraction - difference;
  });
  double deviation = count == 2 ? std::abs(difference / 2) : 0;
  if (count > 2) {
    const double mean = sum / count;
    double squares = 0;
    for_each_fraction(terms, node, with_pod,
                      [&](double fraction) { squares += (fraction - mean) * (fraction - mean); });
    deviation = std::sqrt(squares / count);
  }
  return static_cast<std::int64_t>((1 - deviation) * 100);
}

}  // namespace

std::int64_t allocation_score(const AllocationPlan& plan, NodeId node) {
  const bool by_ratio = plan.strategy == Strategy::capacity_ratio;
  std::int64_t sum = 0;
  std::int64_t weights = 0;
  for (const auto& term : plan.terms) {
    const auto allocatable = term.column.allocatable[node];
    if (allocatable == 0) continue;
    const auto used = taken(term, node);
    auto score = percent(plan.strategy == Strategy::least_allocated ? allocatable - used : used, allocatable);
    if (by_ratio) score = static_cast<std::int64_t>((*plan.ratio_table)[score]);
    if (by_ratio && score == 0) continue;
    sum += score * term.weight;
    weights += term.weight;
  }
  if (weights == 0) return 0;
  return by_ratio ? ((2 * sum) + weights) / (2 * weights) : sum / weights;
}

std::int64_t balance_score(std::span<const ScanTerm> terms, NodeId node, bool is_relative) {
  const auto with_pod = balance_of(terms, node, true);
  return is_relative ? 50 + ((50 + with_pod - balance_of(terms, node, false)) / 2) : with_pod;
}

void scan_scalar(const ScanPlan& plan, std::size_t block, ScannedBlock& out) {
  out.fitting = 0;
  out.top = -1;
  for (std::size_t i = 0; i < block_size; ++i) {
    const auto node = static_cast<NodeId>((block * block_size) + i);
    auto& total = out.totals[i];
    total = -1;
    if (!std::ranges::all_of(plan.fit, [&](const ScanTerm& term) { return fits(term, node); })) continue;
    total = (plan.allocation_weight * allocation_score(plan.allocation, node)) +
            (plan.balance_weight * balance_score(plan.balance, node, plan.is_balance_relative));
    out.fitting |= bit_of(node);
    out.top = std::max(out.top, total);
  }
}

}  // namespace troupe

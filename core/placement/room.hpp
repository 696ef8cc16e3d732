#pragma once

#include "core/placement/plugin.hpp"

namespace troupe {

// The arithmetic of one resource on one node, shared by the fit filter and preemption.

inline std::int64_t amount_of(const Pod& pod, std::string_view name) {
  return name == resource::pods ? 1 : pod.demand->requests.get(name);
}

/// What would be left on the node with this pod and the nominated pods on it. Negative if they do not fit.
inline Int128 spare_room(const CycleState& state, const ScanTerm& term, NodeId node) {
  Int128 spare = Int128{term.column.allocatable[node]} - term.ask;
  if (term.column.used[node] < max_amount) {
    spare -= term.column.used[node];
  } else {
    for (const auto* pod : state.nodes().pods_on(node)) spare -= amount_of(*pod, term.resource);
  }
  state.for_each_nominee_on(node, [&](const Pod& nominee) { spare -= amount_of(nominee, term.resource); });
  if (state.yields == Yields::to_reserved_start)
    spare += std::min(term.column.held[node].reserved, term.column.held[node].awaited);
  return spare;
}

/// Those of the nodes that have no room for the pod, not counting nominees.
inline NodeSet without_room(const ScanTerm& term, NodeSet nodes) {
  // Going through a block to find its range pays only for more than a few nodes.
  constexpr int few = 4;
  for (std::size_t block = 0; block < nodes.block_count(); ++block) {
    if (nodes.block(block) == 0) continue;
    const auto* range = std::popcount(nodes.block(block)) > few ? &term.column.range_in(block) : nullptr;
    if (range && term.ask > range->most_free) continue;
    std::uint64_t lacking = 0;
    if (!range || term.ask > range->least_free)
      for_each_bit(block, nodes.block(block), [&](NodeId node) { lacking |= fits(term, node) ? 0 : bit_of(node); });
    nodes.set_block(block, lacking);
  }
  return nodes;
}

/// Those of the nodes that would have no room for the pod even if they were empty.
inline NodeSet too_small(const ScanTerm& term, NodeSet nodes) {
  for (std::size_t block = 0; block < nodes.block_count(); ++block) {
    std::uint64_t small = 0;
    if (nodes.block(block) != 0 && term.ask > term.column.range_in(block).least_allocatable)
      for_each_bit(block, nodes.block(block),
                   [&](NodeId node) { small |= term.ask > term.column.allocatable[node] ? bit_of(node) : 0; });
    nodes.set_block(block, small);
  }
  return nodes;
}

/// Whether the node has room for all that the pod requests, beside the nominees that it yields to. If the pod
/// `is_on_it`, it is not counted a second time.
inline bool has_room(const CycleState& state, const Pod& pod, NodeId node, bool is_on_it) {
  const auto lacks = [&](std::string_view name) {
    const ScanTerm term{state.nodes().resources().fit_column(name), is_on_it ? 0 : amount_of(pod, name), 1, name};
    return spare_room(state, term, node) < 0;
  };
  return !lacks(resource::pods) && std::ranges::none_of(pod.demand->requests, lacks, &Amounts::Entry::first);
}

/// Whether the pod must leave all nominees' room alone, so that the columns' sums of it apply.
inline bool yields_to_all_nominees(const CycleState& state) {
  return (state.yields != Yields::to_priority || !state.nodes().has_nominees_below(state.pod.priority)) &&
         state.ledger.nomination_of(state.pod.uid).empty();
}

/// For such a pod, what the node would lack. Not above 0 if the pod fits.
inline Int128 short_with_nominees(const CycleState& state, const ScanTerm& term, NodeId node) {
  const auto& [nominated, reserved, awaited] = term.column.held[node];
  return Int128{term.ask} + term.column.used[node] - term.column.allocatable[node] + nominated +
         held_from(state.yields, reserved, awaited);
}

/// Those of the nodes that have nominees, and no room for the pod beside them.
inline NodeSet full_with_nominees(const CycleState& state, const ScanTerm& term, const NodeSet& nodes) {
  if (!yields_to_all_nominees(state))
    return state.where_a_nominee(nodes, [&](const Pod&, NodeId node) { return spare_room(state, term, node) < 0; });
  auto full = state.nodes().none();
  for (const auto& block : state.nodes().nominated().blocks()) {
    std::uint64_t bits = 0;
    for_each_bit(block.index, block.bits & nodes.block(block.index),
                 [&](NodeId node) { bits |= short_with_nominees(state, term, node) > 0 ? bit_of(node) : 0; });
    full.set_block(block.index, bits);
  }
  return full;
}

inline std::string shortage_of(std::string_view name) {
  return name == resource::pods ? "Too many pods" : cat("Insufficient ", name);
}

}  // namespace troupe

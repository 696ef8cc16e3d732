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
  return spare;
}

/// Whether the pod must leave all nominees' room alone, so that the columns' sums of it apply.
inline bool yields_to_all_nominees(const CycleState& state) {
  return (state.yields != Yields::to_priority || !state.nodes().has_nominees_below(state.pod.priority)) &&
         state.ledger.nomination_of(state.pod.uid).empty();
}

/// For such a pod, what the node would lack. Not above 0 if the pod fits.
inline Int128 short_with_nominees(const CycleState& state, const ScanTerm& term, NodeId node) {
  const auto& [nominated, reserved] = term.column.held[node];
  return Int128{term.ask} + term.column.used[node] - term.column.allocatable[node] + nominated +
         (state.yields == Yields::to_reservation ? reserved : 0);
}

/// Those of the nodes that have nominees, and no room for the pod beside them.
inline NodeSet full_with_nominees(const CycleState& state, const ScanTerm& term, const NodeSet& nodes) {
  if (!yields_to_all_nominees(state))
    return state.where_a_nominee(nodes, [&](const Pod&, NodeId node) { return spare_room(state, term, node) < 0; });
  return (state.nodes().existing(state.nodes().nominated()) & nodes).where([&](NodeId node) {
    return short_with_nominees(state, term, node) > 0;
  });
}

inline std::string shortage_of(std::string_view name) {
  return name == resource::pods ? "Too many pods" : cat("Insufficient ", name);
}

}  // namespace troupe

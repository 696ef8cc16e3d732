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

inline std::string shortage_of(std::string_view name) {
  return name == resource::pods ? "Too many pods" : cat("Insufficient ", name);
}

}  // namespace troupe

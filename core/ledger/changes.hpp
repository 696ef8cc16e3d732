#pragma once

#include <cstdint>

#include "core/ledger/node_set.hpp"

namespace troupe {

/// A set of the kinds of change that can make a waiting pod fit.
using ChangeKinds = std::uint16_t;

namespace change {
inline constexpr ChangeKinds node_added = 1U << 0U;
inline constexpr ChangeKinds node_resized = 1U << 1U;
inline constexpr ChangeKinds node_relabelled = 1U << 2U;
/// Its taints or `spec.unschedulable`.
inline constexpr ChangeKinds node_retainted = 1U << 3U;
inline constexpr ChangeKinds node_removed = 1U << 4U;
/// Gone, finished or resized, or its assumption retracted.
inline constexpr ChangeKinds pod_left = 1U << 5U;
inline constexpr ChangeKinds pod_placed = 1U << 6U;

inline constexpr ChangeKinds of_nodes = node_added | node_resized | node_relabelled | node_retainted;
}  // namespace change

/// A summary of log entries: enough to tell which waiting pods are worth another attempt.
struct Changes {
  ChangeKinds kinds = 0;
  /// Nodes that were added or changed themselves.
  SparseNodeSet altered;
  /// Nodes that a pod left.
  SparseNodeSet relieved;

  void note(ChangeKinds kind, NodeId node) {
    kinds |= kind;
    if ((kind & change::of_nodes) != 0) altered.insert(node);
    if ((kind & change::pod_left) != 0) relieved.insert(node);
  }

  void merge(const Changes& other) {
    kinds |= other.kinds;
    other.altered.for_each([&](NodeId node) { altered.insert(node); });
    other.relieved.for_each([&](NodeId node) { relieved.insert(node); });
  }
};

}  // namespace troupe

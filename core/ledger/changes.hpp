#pragma once

#include <cstdint>

#include "core/ledger/node_set.hpp"
#include "core/model/pod.hpp"

namespace troupe {

/// A set of the kinds of change that can make a waiting pod fit.
using ChangeKinds = std::uint32_t;

namespace change {
inline constexpr ChangeKinds none = 0;
inline constexpr ChangeKinds node_added = 1U << 0U;
inline constexpr ChangeKinds node_resized = 1U << 1U;
inline constexpr ChangeKinds node_relabelled = 1U << 2U;
/// A node's taints or `spec.unschedulable` changed.
inline constexpr ChangeKinds node_retainted = 1U << 3U;
inline constexpr ChangeKinds node_removed = 1U << 4U;
/// Gone, finished, resized or relabelled, or its assumption or nomination dropped.
inline constexpr ChangeKinds pod_left = 1U << 5U;
inline constexpr ChangeKinds pod_placed = 1U << 6U;
/// A pod began terminating, and still uses its node's resources.
inline constexpr ChangeKinds pod_leaving = 1U << 7U;
inline constexpr ChangeKinds namespaces = 1U << 8U;
/// A Service or a pod's controller.
inline constexpr ChangeKinds selectors = 1U << 9U;
/// A storage object changed, or assumed volumes were released.
inline constexpr ChangeKinds storage = 1U << 10U;
/// A Queue changed, or anything else that affects all gangs.
inline constexpr ChangeKinds queues = 1U << 11U;
/// A PodGroup, its admission, or its placed or finished members changed. Pending members do not count.
inline constexpr ChangeKinds gangs = 1U << 12U;
/// A quota, its requests or its usage changed, other than by placing a pod.
inline constexpr ChangeKinds quotas = 1U << 13U;
/// The kinds that troupe can list, or its permissions, changed.
inline constexpr ChangeKinds access = 1U << 14U;
/// A pod may now be evicted, or can no longer be counted on to go.
inline constexpr ChangeKinds victims = 1U << 15U;

/// The devices on offer changed, or the allocation of a claim that pods share. Freed devices count as `pod_left`.
inline constexpr ChangeKinds devices = 1U << 16U;

inline constexpr ChangeKinds of_nodes = node_added | node_resized | node_relabelled | node_retainted;
inline constexpr ChangeKinds of_pods = pod_left | pod_placed | pod_leaving;
}  // namespace change

/// A summary of log entries: enough to tell which waiting pods are worth another attempt.
struct Changes {
  ChangeKinds kinds = 0;
  /// Nodes that were added or changed themselves.
  SparseNodeSet altered;
  /// Nodes that a pod left, or whose possible victims changed.
  SparseNodeSet relieved;

  /// One pod of each shape that was placed, removed or began terminating. Incomplete if longer than `most_movers`.
  std::vector<Shared<Pod>> movers;

  /// The keys of gangs, and of lone pods that wait in a queue, that changed in any way, with repeats. `merge` leaves
  /// these and `regrouped` out.
  std::vector<std::string> workloads;
  /// UIDs of unchanged pods that moved to another gang or queue, fell overdue, or that troupe took up or gave up.
  std::vector<std::string> regrouped;
  /// UIDs of placed pods that now cost their Queue and quota more or less. `merge` leaves these out too.
  std::vector<std::string> recharged;

  static constexpr std::size_t most_movers = 32;

  void note(ChangeKinds kind, NodeId node) {
    kinds |= kind;
    if ((kind & change::of_nodes) != 0) altered.insert(node);
    if ((kind & (change::pod_left | change::victims)) != 0) relieved.insert(node);
  }

  void note(ChangeKinds kind, NodeId node, const Shared<Pod>& pod) {
    note(kind, node);
    add_mover(pod);
  }

  void add_mover(const Shared<Pod>& pod) {
    const auto is_alike = [&](const Shared<Pod>& known) {
      return known->labels.get() == pod->labels.get() && known->constraints.get() == pod->constraints.get() &&
             known->ns == pod->ns && known->membership->runs_for_ever == pod->membership->runs_for_ever;
    };
    if (movers.size() <= most_movers && std::ranges::none_of(movers, is_alike)) movers.push_back(pod);
  }

  /// Returns true if `movers` is incomplete.
  template <class Predicate>
  bool any_mover(Predicate holds) const {
    return movers.size() > most_movers ||
           std::ranges::any_of(movers, [&](const Shared<Pod>& pod) { return holds(*pod); });
  }

  void merge(const Changes& other) {
    kinds |= other.kinds;
    other.altered.for_each([&](NodeId node) { altered.insert(node); });
    other.relieved.for_each([&](NodeId node) { relieved.insert(node); });
    for (const auto& pod : other.movers) add_mover(pod);
    if (other.movers.size() > most_movers) movers.resize(most_movers + 1);
  }
};

}  // namespace troupe

#include "core/scheduling/wake_up.hpp"

#include <set>

#include "core/placement/room.hpp"
#include "core/planning/planner.hpp"
#include "core/planning/room_count.hpp"

namespace troupe {
namespace {

constexpr ChangeKinds of_any_node = change::of_nodes | change::node_removed;

struct Hints {
  const Ledger& ledger;
  const Profiles& profiles;
  Workload workload;
  Yields yields;
  const Changes& changes;

  bool has(ChangeKinds kinds) const { return (changes.kinds & kinds) != 0; }
  bool has_more_room() const { return has(change::pod_left | change::pod_leaving | of_any_node); }
  CycleState state_of(const Pod& pod) const { return {pod, ledger, nullptr, yields}; }

  bool operator()(const NoNode& no_node) const {
    const auto& pod = *ledger.find_pod(no_node.uid)->pod;
    return queueing_hint(*profiles.serving(pod), state_of(pod), no_node.rejecters, changes);
  }

  bool operator()(NoRoom& no_room) const {
    if (changes.relieved.empty()) return false;
    const auto nodes = ledger.nodes().existing(changes.relieved);
    return std::ranges::any_of(no_room.uids, [&](const std::string& uid) {
      const auto& pod = *ledger.find_pod(uid)->pod;
      no_room.short_by -= room_for(*profiles.serving(pod), {pod, ledger, nullptr, std::min(yields, no_room.yields)},
                                   nodes, Occupancy::by_requests, no_room.short_by);
      return no_room.short_by <= 0;
    });
  }

  bool operator()(const NoDomain& none) const {
    if (has(of_any_node | change::devices)) return true;
    if (!none.needs) return false;
    const auto repels = [](const Pod& other) { return !other.constraints->pod_anti_affinity.required.empty(); };
    if (has(change::pod_left) && changes.any_mover(repels)) return true;
    const auto& [uid, count] = *none.needs;
    const auto& pod = *ledger.find_pod(uid)->pod;
    std::set<DomainId> relieved;
    changes.relieved.for_each([&](NodeId row) {
      if (const auto node = none.tree->find(row)) relieved.insert(none.tree->ancestor(*node, none.tier));
    });
    return std::ranges::any_of(relieved, [&, needed = count](DomainId domain) {
      auto nodes = none.tree->nodes_in(domain);
      nodes.resize(ledger.nodes().all().block_count());
      return room_for(*profiles.serving(pod), state_of(pod), std::move(nodes), Occupancy::by_requests, needed) >=
             needed;
    });
  }

  bool operator()(const Shared<OverLimit>& before) const {
    using Check = OverLimit::Check;
    // The binder admits it, and that wakes it.
    if (!has_more_room() || before->check == Check::admission) return has(of_any_node);
    // Its nominees count as use already, so the checks below would count them twice.
    if (workload.has_nominees()) return true;
    if (before->check == Check::free_resources)
      return !ledger.queues().check_min_resources(workload, before->requested);
    const auto over = ledger.queues().tree().check(
        *workload.queue(), before->requested,
        before->check == Check::queue ? QueueTree::Basis::usage : QueueTree::Basis::usage_and_still_needed,
        before->check == Check::queue ? yields : Yields::to_nominees);
    // Below its capability, it may ask an autoscaler for nodes.
    return !over || (before->is_capped() && !over->is_capped());
  }

  bool operator()(const AwaitsVictims&) const {
    if (has(change::victims | change::node_removed | change::devices)) return true;
    if (!has(change::pod_left | change::of_nodes)) return false;
    bool is_relieved = false;
    bool is_ready = true;
    for (const auto* pod : workload.pending()) {
      const auto node = ledger.find_pod(pod->uid)->nominated;
      if (!node) continue;
      if (changes.altered.contains(*node)) return true;
      is_relieved |= changes.relieved.contains(*node);
      is_ready = is_ready && (std::ranges::none_of(ledger.nodes().records_on(*node), &PodRecord::is_leaving) ||
                              has_room(state_of(*pod), *pod, *node, false));
    }
    return is_relieved && is_ready;
  }

  bool operator()(const Unadmitted&) const { return has_more_room(); }
  bool operator()(const Hold&) const { return false; }
  bool operator()(const MissingPods&) const { return false; }
  bool operator()(const ScaleUpLimit&) const { return false; }
  bool operator()(const NoVictims&) const { return false; }
  bool operator()(const ReservedRoom&) const { return false; }
};

}  // namespace

bool could_lift(const Ledger& ledger, const Profiles& profiles, Workload workload, Yields yields,
                std::vector<Blocker>& blockers, const Changes& changes) {
  const Hints hints{ledger, profiles, workload, yields, changes};
  if (hints.has(change::queues)) return true;
  // While there is too little room for the gang, it is no matter that one member would fit.
  const bool lacks_room = !hints.has(of_any_node | change::access | change::devices) && find_blocker<NoRoom>(blockers);
  if (!lacks_room && blockers.size() > Planner::most_blockers) return true;
  return std::ranges::any_of(blockers, [&](Blocker& each) {
    return !(lacks_room && std::holds_alternative<NoNode>(each)) && std::visit(hints, each);
  });
}

}  // namespace troupe

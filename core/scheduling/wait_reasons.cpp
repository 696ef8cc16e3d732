#include "core/scheduling/wait_reasons.hpp"

#include "core/planning/room_count.hpp"

namespace troupe {

std::size_t scale_up_pool(const Ledger& ledger, const Profiles& profiles, const Request& request) {
  const auto unfit =
      ScaleUpBudget::limits(*request.queue()) ? check_room(ledger, profiles, request, Occupancy::empty) : std::nullopt;
  if (!unfit || unfit->uids.empty()) return 0;
  const auto& constraints = *ledger.find_pod(unfit->uids.front())->pod->constraints;
  return absl::Hash<std::pair<Labels, NodeAffinity>>{}({constraints.node_selector, constraints.node_affinity});
}

Resources describe_failure(const Ledger& ledger, const Request& request, Plan& plan, const ScaleUpBudget& budget,
                           std::size_t pool) {
  const auto& tree = ledger.queues().tree();
  auto tried = std::exchange(plan.decisions, {});
  auto common = Hold{WaitReason::unschedulable};
  if (plan.has_nodes) {
    common = condition_for(ledger, request.workload, plan.blockers.front());
  } else if (const auto needed = request.lacking().size(); needed > std::ssize(request.members)) {
    common = {WaitReason::gang,
              cat(gang_not_ready, ": its part needs ", counted(needed - request.members.size(), "more pod"))};
  } else if (request.members.size() > 1) {
    common.message = cat(gang_not_ready, ": only ", tried.size() - std::ranges::count(tried, "", &Decision::node),
                         " of the ", needed, " pods that must start together fit");
  }
  const Shared<std::string> message = common.message;
  // No node would help a gang while one of its members waits for something else.
  const auto needs_no_node = [](const Decision& each) { return each.reason != WaitReason::unschedulable; };
  const auto held = plan.has_nodes ? tried.end() : std::ranges::find_if(tried, needs_no_node);
  auto reason = held == tried.end() ? common.reason : held->reason;

  // Nodes are worth adding for the request, and for as many other members as the queue's capability would take.
  const auto check_capability = [&](const Resources& resources) {
    if (reason != WaitReason::unschedulable) return;
    auto over = tree.check(*request.queue(), resources, QueueTree::Basis::usage, request.yields);
    if (over && over->is_capped()) {
      plan.blockers.emplace_back(Shared{std::move(*over)});
    } else if (!budget.allows(*request.queue(), pool, resources)) {
      plan.blockers.emplace_back(ScaleUpLimit{resources});
    } else {
      return;
    }
    reason = WaitReason::queue;
  };
  check_capability(request.unnominated);

  absl::flat_hash_map<std::string, Decision*> by_uid;
  for (auto& decision : tried) by_uid[decision.uid] = &decision;
  Resources asked;
  Resources allowed;
  for (const auto* pod : request.members) {
    const auto found = by_uid.find(pod->uid);
    auto& decision =
        plan.decisions.emplace_back(found == by_uid.end() ? Decision{pod->uid} : std::move(*found->second));
    if (decision.message->empty()) decision.message = message;
    decision.node.clear();
    if (ledger.nomination_of(pod->uid).empty()) asked.add(tree.names().resources_of(*pod));
    check_capability(asked);
    if (!needs_no_node(decision)) decision.reason = reason;
    if (reason == WaitReason::unschedulable) allowed = asked;
  }
  const auto telling =
      std::ranges::find_if(plan.decisions, [&](const Decision& each) { return each.message.get() != message.get(); });
  if (telling != plan.decisions.end() && !plan.has_nodes) std::rotate(plan.decisions.begin(), telling, telling + 1);
  return allowed;
}

}  // namespace troupe

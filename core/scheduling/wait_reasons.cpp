#include "core/scheduling/wait_reasons.hpp"

namespace troupe {
namespace {

constexpr std::string_view not_ready = "pod group is not ready";

std::string resource_list(const QueueTree& tree, const Excess& excess) {
  std::set<std::string_view> names;
  for (const auto id : excess.resources) names.insert(tree.names().name_of(id));
  return join(names, ", ");
}

void add_blockers(const Ledger& ledger, const RequestAttempt& attempt, GangWait& wait) {
  PluginSet rejecters = 0;
  for (const auto& decision : attempt.decisions) rejecters |= decision.rejecters;
  // A member may fit only beside the others, or make way for one, so freed room is judged for each by itself too.
  const auto by_room = (rejecters & (bit_of(PluginId::node_resources_fit) | bit_of(PluginId::node_ports))) |
                       bit_of(PluginId::node_resources_fit);

  const bool has_members = attempt.decisions.size() > 1;
  const Pod* last = nullptr;
  PluginSet last_rejecters = 0;
  for (const auto& decision : attempt.decisions) {
    const auto& pod = *ledger.find_pod(decision.uid)->pod;
    const bool is_new_kind =
        !last || last->demand != pod.demand || last->constraints != pod.constraints || !pod.constraints->claims.empty();
    const bool reads_labels = (decision.rejecters & label_readers()) != 0;
    if (decision.node.empty() && (is_new_kind || decision.rejecters != last_rejecters ||
                                  (reads_labels && last->labels != pod.labels) || rejecters == 0)) {
      wait.blockers.push_back({pod.uid, decision.rejecters});
    }
    if (is_new_kind && has_members) wait.blockers.push_back({pod.uid, by_room});
    if (wait.blockers.size() > GangWait::most_blockers) return;
    last = &pod;
    last_rejecters = decision.rejecters;
  }
}

}  // namespace

std::string quota_message(const QueueTree& tree, const Gang& gang, const Excess& excess) {
  return cat("queue ", gang.queue->name, " resource quota insufficient: ", resource_list(tree, excess));
}

std::optional<Decision> hold_on(const QueueUsage& usage, const Gang& gang) {
  if (auto hold = usage.obstacle(gang)) return Decision{.message = std::move(hold->message), .reason = hold->reason};
  if (!gang.may_be_tried()) {
    const auto excess = usage.admission_excess(gang);
    return Decision{.message = excess.any() ? quota_message(usage.tree(), gang, excess) : "",
                    .reason = excess.capped ? WaitReason::queue : WaitReason::unschedulable};
  }
  const auto missing = gang.shortfall_of_members();
  if (missing.size() == 0) return std::nullopt;
  std::vector<std::string> roles;
  for (const auto& [role, count] : missing.roles) {
    if (count > 0) roles.push_back(cat(count, " of ", role));
  }
  return Decision{.message = cat(not_ready, ": it needs ", counted(missing.size(), "more pod"),
                                 roles.empty() ? "" : cat(" (", join(roles, ", "), ")")),
                  .reason = WaitReason::gang};
}

namespace {

/// For the members that have no message of their own.
std::string message_for_gang(const QueueTree& tree, const Gang& gang, const RequestAttempt& attempt,
                             const Excess& missing) {
  if (!attempt.has_nodes) {
    const auto fitted = attempt.decisions.size() - std::ranges::count(attempt.decisions, "", &Decision::node);
    return cat(not_ready, ": only ", fitted, " of the ", gang.shortfall().size(), " pods that must start together fit");
  }
  if (missing.any() && !attempt.excess.capped)
    return cat(not_ready, ": the cluster has not its minResources free: ", resource_list(tree, missing));
  return quota_message(tree, gang, attempt.excess);
}

}  // namespace

std::vector<Decision> decisions_after(const Ledger& ledger, const Request& request, std::span<const Pod* const> members,
                                      RequestAttempt attempt, GangWait& wait) {
  const auto& gang = *request.gang;
  const auto& tree = ledger.queues().tree();
  const auto missing = missing_in_cluster(tree, gang);
  wait.any_room |= missing.any();
  if (attempt.has_nodes) {
    wait.over_limit.push_back(request.unnominated);
  } else {
    add_blockers(ledger, attempt, wait);
  }

  const Shared<std::string> common = message_for_gang(tree, gang, attempt, missing);

  // Nodes are worth adding for the request, and for as many other members as the queue's capability would take.
  const bool needs_nodes = !attempt.has_nodes || (missing.any() && !attempt.excess.capped);
  bool capped = tree.excess(*gang.queue, request.unnominated).capped;
  if (capped && needs_nodes) wait.over_capability.push_back(request.unnominated);
  // No node would help a gang while one of its members is held.
  const auto held = std::ranges::find_if(attempt.decisions, &Decision::is_held);
  const auto otherwise = attempt.has_nodes || held == attempt.decisions.end() ? WaitReason::queue : held->reason;
  const bool asks_for_nodes = needs_nodes && (attempt.has_nodes || held == attempt.decisions.end());

  absl::flat_hash_map<std::string, Decision*> tried;
  for (auto& decision : attempt.decisions) tried[decision.uid] = &decision;
  std::vector<Decision> decisions;
  Resources asked;
  for (const auto* pod : members) {
    const auto found = tried.find(pod->uid);
    auto& decision = decisions.emplace_back(found == tried.end() ? Decision{pod->uid} : std::move(*found->second));
    if (decision.message->empty()) decision.message = common;
    decision.node.clear();
    if (ledger.nomination_of(pod->uid).empty()) asked.add(tree.names().resources_of(*pod));
    if (needs_nodes && !capped && tree.excess(*gang.queue, asked).capped) {
      capped = true;
      wait.over_capability.push_back(asked);
    }
    if (!decision.is_held()) decision.reason = asks_for_nodes && !capped ? WaitReason::unschedulable : otherwise;
  }
  const auto telling =
      std::ranges::find_if(decisions, [&](const Decision& each) { return each.message.get() != common.get(); });
  if (telling != decisions.end() && !attempt.has_nodes) std::rotate(decisions.begin(), telling, telling + 1);
  return decisions;
}

}  // namespace troupe

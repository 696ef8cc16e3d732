#include "core/binding/recheck.hpp"

#include "core/planning/preemption.hpp"
#include "core/scheduling/wait_reasons.hpp"

namespace troupe {
namespace {

bool lone_pod_holds(Ledger& ledger, const Profiles& profiles, const Decision& decision) {
  const CycleState state{*ledger.find_pod(decision.uid)->pod, ledger};
  const auto& profile = *profiles.serving(state.pod);
  if (!decision.victims.empty()) return preemption_holds(ledger, profile, state.pod, decision);
  const auto row = ledger.nodes().find(decision.node);
  return decision.node.empty() || (row && profile.admits(state, *row));
}

/// Lifts the victims, and the pods that are leaving anyway. False if that would leave a gang below its minimum.
bool remove_victims(const Ledger& ledger, Ledger::Transaction& transaction, const Proposal& proposal) {
  for (const auto* pod : std::vector(ledger.leaving().begin(), ledger.leaving().end())) transaction.remove(*pod);
  std::set<const Gang*> gangs;
  for (const auto& decision : proposal.decisions) {
    for (const auto& uid : decision.victims) {
      const auto* record = ledger.find_pod(uid);
      if (!record || !record->row || (record->gang ? !ledger.queues().may_evict(*record->pod) : !decision.within_quota))
        return false;
      if (decision.within_quota && is_pinned(*record->pod)) return false;
      if (record->gang) gangs.insert(record->gang);
      transaction.remove(*record->pod);
    }
  }
  return std::ranges::none_of(gangs, &Gang::is_broken);
}

bool request_holds(Ledger& ledger, const Profiles& profiles, const Proposal& proposal) {
  const auto assignment_of = [](const Decision& each) { return each.nomination.value_or(each.node); };
  if (std::ranges::count(proposal.decisions, "", assignment_of) == std::ssize(proposal.decisions)) return true;
  const auto& gang = *ledger.queues().find(proposal.unit);
  auto& tree = ledger.queues().tree();
  if (hold_on(ledger.queues(), gang)) return false;

  Ledger::Transaction transaction{ledger};
  for (const auto* pod : gang.nominated > 0 && !gang.is_met() ? std::vector(gang.waiting.begin(), gang.waiting.end())
                                                              : std::vector<const Pod*>{})
    transaction.nominate({pod->uid, ""});
  if ((!proposal.placed && !remove_victims(ledger, transaction, proposal)) || missing_in_cluster(tree, gang).any())
    return false;
  for (const auto& decision : proposal.decisions) {
    if (assignment_of(decision).empty()) continue;
    if (gang.nominated > 0) transaction.nominate({decision.uid, ""});
    const CycleState state{*ledger.find_pod(decision.uid)->pod, ledger, nullptr, true};
    const auto& profile = *profiles.serving(state.pod);
    const auto row = ledger.nodes().find(assignment_of(decision));
    if (!row || !profile.admits(state, *row) || tree.excess(*gang.queue, tree.names().resources_of(state.pod)).any())
      return false;
    transaction.place(profile.assignment_for(state, *row));
  }
  return gang.is_met();
}

}  // namespace

bool still_holds(Ledger& ledger, const Profiles& profiles, const Proposal& proposal) {
  const auto evicts = [](const Decision& each) { return !each.victims.empty(); };
  if (std::ranges::any_of(proposal.decisions, evicts) && !ledger.store().eviction_ban().empty()) return false;
  return proposal.queued ? request_holds(ledger, profiles, proposal)
                         : lone_pod_holds(ledger, profiles, proposal.decisions.front());
}

}  // namespace troupe

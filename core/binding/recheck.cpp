#include "core/binding/recheck.hpp"

#include "core/planning/preemption.hpp"
#include "core/scheduling/wait_reasons.hpp"

namespace troupe {
namespace {

bool lone_pod_holds(Ledger& ledger, const Profiles& profiles, const Decision& decision) {
  const Subject subject{*ledger.find_pod(decision.uid)->pod, ledger};
  const auto& profile = *profiles.serving(subject.pod);
  if (!decision.victims.empty()) return preemption_holds(ledger, profile, subject.pod, decision);
  const auto row = ledger.nodes().find(decision.node);
  return decision.node.empty() || (row && profile.admits(subject, *row));
}

/// Lifts the victims, and the pods that are leaving anyway. False if that would leave a gang below its minimum.
bool lift_victims(const Ledger& ledger, Ledger::Trial& trial, const Proposal& proposal) {
  for (const auto* pod : std::vector(ledger.leaving().begin(), ledger.leaving().end())) trial.lift(*pod);
  std::set<const Gang*> gangs;
  for (const auto& decision : proposal.decisions) {
    for (const auto& uid : decision.victims) {
      const auto* record = ledger.find_pod(uid);
      if (!record || !record->row || (record->gang ? !ledger.queues().may_evict(*record->pod) : !decision.within_quota))
        return false;
      if (decision.within_quota && is_pinned(*record->pod)) return false;
      if (record->gang) gangs.insert(record->gang);
      trial.lift(*record->pod);
    }
  }
  return std::ranges::none_of(gangs, &Gang::is_broken);
}

bool step_holds(Ledger& ledger, const Profiles& profiles, const Proposal& proposal) {
  const auto seat_of = [](const Decision& each) { return each.nomination.value_or(each.node); };
  if (std::ranges::count(proposal.decisions, "", seat_of) == std::ssize(proposal.decisions)) return true;
  const auto& gang = *ledger.queues().find(proposal.unit);
  auto& tree = ledger.queues().tree();
  if (hold_on(ledger.queues(), gang)) return false;

  Ledger::Trial trial{ledger};
  for (const auto* pod : gang.nominated > 0 && !gang.is_met() ? std::vector(gang.waiting.begin(), gang.waiting.end())
                                                              : std::vector<const Pod*>{})
    trial.nominate({pod->uid, ""});
  if ((!proposal.placed && !lift_victims(ledger, trial, proposal)) || missing_in_cluster(tree, gang).any())
    return false;
  for (const auto& decision : proposal.decisions) {
    if (seat_of(decision).empty()) continue;
    if (gang.nominated > 0) trial.nominate({decision.uid, ""});
    const Subject subject{*ledger.find_pod(decision.uid)->pod, ledger, nullptr, true};
    const auto& profile = *profiles.serving(subject.pod);
    const auto row = ledger.nodes().find(seat_of(decision));
    if (!row || !profile.admits(subject, *row) || tree.excess(*gang.queue, tree.names().load_of(subject.pod)).any())
      return false;
    trial.place(profile.assumption_for(subject, *row));
  }
  return gang.is_met();
}

}  // namespace

bool still_holds(Ledger& ledger, const Profiles& profiles, const Proposal& proposal) {
  const auto evicts = [](const Decision& each) { return !each.victims.empty(); };
  if (std::ranges::any_of(proposal.decisions, evicts) && !ledger.catalog().eviction_ban().empty()) return false;
  return proposal.queued ? step_holds(ledger, profiles, proposal)
                         : lone_pod_holds(ledger, profiles, proposal.decisions.front());
}

}  // namespace troupe

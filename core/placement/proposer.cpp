#include "core/placement/proposer.hpp"

#include "core/placement/diagnosis.hpp"
#include "core/placement/preemption.hpp"

namespace troupe {

std::vector<Proposal> Proposer::propose(std::span<const Unit> units, bool with_explanations) {
  Ledger::Trial trial{ledger_};
  std::vector<Proposal> proposals;
  proposals.reserve(units.size());
  for (const auto& unit : units) proposals.push_back(propose(unit, trial, with_explanations));
  return proposals;
}

Proposal Proposer::propose(const Unit& unit, Ledger::Trial& trial, bool with_explanations) {
  Proposal proposal{.unit = unit.key};
  const auto checkpoint = trial.size();
  const auto recourse = unit.members.size() == 1 ? Engine::Recourse::preempt : Engine::Recourse::none;
  std::size_t fitted = 0;
  for (const auto& uid : unit.members) {
    const auto* record = ledger_.find_pod(uid);
    const auto* profile = record && record->waiting() ? profiles_.serving(*record->pod) : nullptr;
    if (!profile) continue;
    const auto advice = std::ranges::find(unit.advice, uid, &Advice::uid);
    const Subject subject{*record->pod, ledger_, advice == unit.advice.end() ? nullptr : &*advice};
    auto& decision = proposal.decisions.emplace_back(engine_.decide(*profile, subject.pod, recourse, subject.advice));
    if (decision.question) continue;
    if (with_explanations) decision.explanation = explain(*profile, subject);
    if (const auto node = ledger_.nodes().find(decision.node)) {
      trial.place(profile->assumption_for(subject, *node));
      ++fitted;
      continue;
    }
    for (const auto& nomination : nominations_after(ledger_, subject.pod, decision)) trial.nominate(nomination);
    for (const auto& victim : decision.victims) trial.doom(victim);
  }

  proposal.placed = fitted >= unit.minimum && !proposal.has_questions();
  if (proposal.placed || fitted == 0) return proposal;
  trial.undo_to(checkpoint);
  for (auto& decision : proposal.decisions) {
    if (decision.node.empty()) continue;
    decision.node.clear();
    decision.message = cat("only ", fitted, " of the ", unit.minimum, " pods that must start together fit");
  }
  return proposal;
}

}  // namespace troupe

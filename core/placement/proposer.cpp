#include "core/placement/proposer.hpp"

#include "core/placement/diagnosis.hpp"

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
  const auto placed_before = trial.size();
  for (const auto& uid : unit.members) {
    const auto* record = ledger_.find_pod(uid);
    const auto* profile = record && record->waiting() ? profiles_.serving(*record->pod) : nullptr;
    if (!profile) continue;
    auto& decision = proposal.decisions.emplace_back(engine_.decide(*profile, *record->pod));
    if (with_explanations) decision.explanation = explain(*profile, {*record->pod, ledger_});
    if (!decision.node.empty()) trial.place(uid, decision.node);
  }
  const auto fitted = trial.size() - placed_before;
  proposal.placed = fitted >= unit.minimum;
  if (proposal.placed) return proposal;

  trial.undo_to(placed_before);
  for (auto& decision : proposal.decisions) {
    if (decision.node.empty()) continue;
    decision.node.clear();
    decision.message = cat("only ", fitted, " of the ", unit.minimum, " pods that must start together fit");
  }
  return proposal;
}

}  // namespace troupe

#include "core/explain/dry_run_tally.hpp"

#include "core/placement/diagnosis.hpp"

namespace troupe {

SecondOpinion SecondOpinion::on(const Ledger& ledger, const Profile& profile, const Pod& pod, const std::string& node) {
  SecondOpinion opinion{
      .outcome = Outcome::does_not_fit, .pod = pod.full_name(), .node = node, .refusal = "there is no such node"};
  const auto explanation = explain(profile, {pod, ledger});
  for (const auto& verdict : explanation.nodes) {
    if (verdict.feasible() && (opinion.choice.empty() || verdict.total() > opinion.best_score)) {
      opinion.choice = verdict.node;
      opinion.best_score = verdict.total();
    }
    if (verdict.node != node) continue;
    opinion.score = verdict.total();
    opinion.refusal = join(verdict.refusal->reasons, ", ");
  }
  // A nominated pod takes its nominated node without scoring.
  const bool is_same = opinion.choice == node || ledger.nomination_of(pod.uid) == node;
  if (opinion.refusal.empty())
    opinion.outcome = opinion.score == opinion.best_score ? Outcome::equal_score : Outcome::lower_score;
  if (opinion.refusal.empty() && is_same) opinion.outcome = Outcome::same_node;
  return opinion;
}

std::string SecondOpinion::text() const {
  if (outcome == Outcome::does_not_fit)
    return cat("pod ", pod, " was bound to ", node, ", where troupe would not put it: ", refusal);
  return cat("pod ", pod, " was bound to ", node, ", which scores ", score, "; troupe would take ", choice,
             ", which scores ", best_score);
}

void DryRunTally::add(SecondOpinion opinion) {
  ++counts.at(static_cast<std::size_t>(opinion.outcome));
  if (opinion.outcome < SecondOpinion::Outcome::lower_score) return;
  const bool fits = opinion.outcome == SecondOpinion::Outcome::lower_score;
  if (fits) points_lost += opinion.best_score - opinion.score;
  auto& kept = fits ? lower_scores : misfits;
  kept.push_back(std::move(opinion));
  if (kept.size() > most_kept) kept.pop_front();
}

void DryRunTally::add(PlannedEviction eviction) {
  ++eviction_count;
  evictions.push_back(std::move(eviction));
  if (evictions.size() > most_kept) evictions.pop_front();
}

}  // namespace troupe

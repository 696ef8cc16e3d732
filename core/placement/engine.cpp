#include "core/placement/engine.hpp"

#include "core/placement/diagnosis.hpp"

namespace troupe {

Decision Engine::decide(const Profile& profile, const Pod& pod) {
  const auto started = options_.clock();
  const Subject subject{pod, ledger_};
  Decision decision{.uid = pod.uid};
  auto& failure = last_failure_;
  const bool fails_again = failure.version == ledger_.version() && failure.profile == &profile &&
                           failure.demand == pod.demand && failure.constraints == pod.constraints;
  if (!fails_again) {
    ScanPlan plan;
    Sieve sieve{subject.nodes().all()};
    profile.filter(subject, sieve, &plan);
    std::vector<const Profile::Stage*> unplanned;
    for (const auto& stage : profile.scorers()) {
      if (!stage.plugin->plan_score(subject, stage.weight, plan)) unplanned.push_back(&stage);
    }
    auto& ranking = rankings_.find(profile.index(), pod.demand);
    const auto feasible = ranking.refresh(sieve.remaining(), plan, subject.nodes().resources(), options_.kernel);
    decision.filter_time = options_.clock() - started;
    if (const auto node = best_of(feasible, ranking, subject, unplanned)) {
      decision.node = subject.nodes().name(*node);
      decision.score_time = options_.clock() - started - decision.filter_time;
      return decision;
    }
    const auto diagnosis = Diagnosis::of(profile, subject);
    failure = {&profile,
               pod.demand,
               pod.constraints,
               ledger_.version(),
               diagnosis.message(subject.nodes().count()),
               diagnosis.rejecters()};
  }
  decision.message = failure.message;
  decision.rejecters = failure.rejecters;
  decision.filter_time = options_.clock() - started;
  return decision;
}

std::optional<NodeId> Engine::best_of(const NodeSet& feasible, const Ranking& ranking, const Subject& subject,
                                      std::span<const Profile::Stage* const> scorers) {
  if (feasible.empty()) return std::nullopt;
  totals_.clear();
  for (const auto* stage : scorers) {
    scores_.skip();
    stage->plugin->score(subject, feasible, scores_);
    if (scores_.form() != Scores::Form::varied) continue;
    const auto values = scores_.values();
    totals_.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) totals_[i] += stage->weight * values[i];
  }
  if (totals_.empty()) return ranking.winner(feasible);

  NodeId winner = 0;
  std::int64_t best = -1;
  feasible.for_each([&](NodeId node) {
    const auto total = totals_[node] + ranking.total(node);
    if (total <= best) return;
    best = total;
    winner = node;
  });
  return winner;
}

}  // namespace troupe

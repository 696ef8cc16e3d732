#include "core/placement/engine.hpp"

#include "core/placement/diagnosis.hpp"
#include "core/placement/preemption.hpp"
#include "core/placement/room.hpp"

namespace troupe {

namespace {

/// The nodes to put before extenders. None if their advice so far is enough to decide.
std::vector<std::string> nodes_to_ask_about(const Profile& profile, const Subject& subject) {
  const auto& nodes = subject.nodes();
  const auto feasible = Diagnosis::of(profile, {subject.pod, subject.ledger}).feasible;
  auto unheard = feasible;
  for (const auto& each : subject.advice ? std::span{subject.advice->nodes} : std::span<const NodeAdvice>{}) {
    const auto node = nodes.find(each.node);
    if (node && each.kept && feasible.contains(*node)) return {};
    if (node) unheard.erase(*node);
  }
  std::vector<std::string> names;
  if (!unheard.empty()) feasible.for_each([&](NodeId node) { names.push_back(nodes.name(node)); });
  return names;
}

}  // namespace

Decision Engine::decide(const Profile& profile, const Pod& pod, Recourse recourse, const Advice* advice) {
  const auto started = options_.clock();
  const Subject subject{pod, ledger_, advice};
  Decision decision{.uid = pod.uid, .advised = advice != nullptr};
  if (advice && !advice->error.empty()) {
    decision.message = advice->error;
    decision.is_error = true;
    return decision;
  }
  if (profile.extenders(pod, &ExtenderConfig::judges_nodes) != 0) {
    if (auto nodes = nodes_to_ask_about(profile, subject); !nodes.empty()) {
      decision.question = Question{pod.uid, std::move(nodes)};
      return decision;
    }
  }

  const auto likeness = [&] { return Likeness::of(profile, subject, ~PluginSet{0}); };
  if (!advice && last_failure_ && last_failure_->version == ledger_.version() && last_failure_->recourse == recourse &&
      last_failure_->likeness == likeness()) {
    decision = last_failure_->decision;
    decision.uid = pod.uid;
  } else if (const auto node = choose(profile, subject, decision)) {
    decision.node = subject.nodes().name(*node);
  } else {
    account_for_failure(profile, subject, recourse, decision);
    if (!advice && !decision.question) last_failure_ = {ledger_.version(), recourse, likeness(), decision};
  }
  decision.filter_time = options_.clock() - started - decision.score_time;
  return decision;
}

std::optional<NodeId> Engine::choose(const Profile& profile, const Subject& subject, Decision& decision) {
  const auto& nodes = subject.nodes();
  if (const auto nomination = ledger_.nomination_of(subject.pod.uid); !nomination.empty()) {
    if (const auto home = nodes.find(std::string{nomination}); home && profile.admits(subject, *home)) return home;
  }
  ScanPlan plan;
  Sieve sieve{nodes.all()};
  profile.filter(subject, sieve, &plan);
  std::vector<const Profile::Stage*> unplanned;
  for (const auto& stage : profile.scorers()) {
    if (!stage.plugin->plan_score(subject, stage.weight, plan)) unplanned.push_back(&stage);
  }
  auto& ranking = rankings_.find(profile.index(), subject.pod.demand);
  auto feasible = ranking.refresh(sieve.remaining(), plan, nodes.resources(), options_.kernel);
  if (!nodes.nominated().empty()) {
    // The scan knows nothing of nominees.
    feasible -= subject.where_a_nominee(feasible, [&](const Pod&, NodeId node) {
      return std::ranges::any_of(plan.fit, [&](const ScanTerm& need) { return spare_room(subject, need, node) < 0; });
    });
  }
  if (feasible.empty()) return std::nullopt;

  const auto filtered = options_.clock();
  const auto best = best_of(feasible, ranking, subject, unplanned);
  decision.score_time = options_.clock() - filtered;
  return best;
}

std::optional<NodeId> Engine::best_of(const NodeSet& feasible, const Ranking& ranking, const Subject& subject,
                                      std::span<const Profile::Stage* const> scorers) {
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
  auto best = -max_amount;
  feasible.for_each([&](NodeId node) {
    const auto total = totals_[node] + ranking.total(node);
    if (total <= best) return;
    best = total;
    winner = node;
  });
  return winner;
}

void Engine::account_for_failure(const Profile& profile, const Subject& subject, Recourse recourse,
                                 Decision& decision) {
  const auto diagnosis = Diagnosis::of(profile, subject);
  auto message = diagnosis.message(subject.nodes().count());
  decision.rejecters = diagnosis.rejecters();
  decision.tried_preemption = recourse == Recourse::preempt && profile.preempts() && subject.nodes().count() > 0;
  if (decision.tried_preemption) {
    const auto verdict = preempt(ledger_, profile, subject, diagnosis, decision);
    if (!verdict.empty()) message += cat(" preemption: ", verdict);
    if (subject.advice && subject.advice->candidates) decision.rejecters |= bit_of(PluginId::extender);
  } else if (recourse == Recourse::preempt) {
    decision.nomination = "";
  }
  decision.message = std::move(message);
}

}  // namespace troupe

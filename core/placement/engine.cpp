#include "core/placement/engine.hpp"

#include "core/placement/room.hpp"

namespace troupe {

namespace {

/// The nodes to put before extenders. None if their advice so far is enough to decide.
std::vector<std::string> nodes_to_ask_about(const Profile& profile, const Subject& subject) {
  const auto& nodes = subject.nodes();
  const auto feasible = Diagnosis::of(profile, subject.without_advice()).feasible;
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

Decision Engine::decide(const Profile& profile, const Subject& subject, Effort effort, PostFilter post_filter) {
  const auto started = options_.clock();
  const auto& pod = subject.pod;
  const auto* advice = subject.advice;
  Decision decision{.uid = pod.uid, .advised = advice != nullptr};
  if (advice && !advice->error.empty()) {
    decision.message = advice->error;
    decision.reason = WaitReason::error;
    return decision;
  }
  if (effort != Effort::plugins && profile.extenders(pod, &ExtenderConfig::judges_nodes) != 0) {
    if (auto nodes = nodes_to_ask_about(profile, subject); !nodes.empty()) {
      decision.question = Question{pod.uid, std::move(nodes)};
      return decision;
    }
  }

  const auto likeness = [&] { return Likeness::of(profile, subject, ~PluginSet{0}); };
  if (!advice && last_failure_ && last_failure_->version == ledger_.version() && last_failure_->effort == effort &&
      last_failure_->post_filter == post_filter && last_failure_->likeness == likeness()) {
    decision = last_failure_->decision;
    decision.uid = pod.uid;
  } else if (const auto node = choose(profile, subject, decision)) {
    decision.node = subject.nodes().name(*node);
  } else {
    account_for_failure(profile, subject, post_filter, decision);
    if (!advice && !decision.question) last_failure_ = {ledger_.version(), effort, post_filter, likeness(), decision};
  }
  decision.filter_time = options_.clock() - started - decision.score_time;
  return decision;
}

std::optional<NodeId> Engine::choose(const Profile& profile, const Subject& subject, Decision& decision) {
  const auto& nodes = subject.nodes();
  if (const auto nomination = subject.home.empty() ? ledger_.nomination_of(subject.pod.uid) : subject.home;
      !nomination.empty()) {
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
  const bool estimates = rankings_.is_one_off(ranking) && Ceilings::serves(plan);
  auto feasible = estimates ? ceilings_.estimate(sieve.remaining(), plan, nodes.resources())
                            : ranking.refresh(sieve.remaining(), plan, nodes.resources(), options_.kernel);
  if (!nodes.nominated().empty()) {
    // The scan knows nothing of nominees.
    feasible -= subject.where_a_nominee(feasible, [&](const Pod&, NodeId node) {
      return std::ranges::any_of(plan.fit, [&](const ScanTerm& need) { return spare_room(subject, need, node) < 0; });
    });
  }
  if (feasible.empty()) return std::nullopt;

  const auto filtered = options_.clock();
  const auto start = static_cast<NodeId>(first_choice_ * static_cast<double>(nodes.count()));
  add_up(unplanned, subject, feasible);
  // The ceilings know nothing of other scores.
  if (estimates && !totals_.empty()) ranking.refresh(feasible, plan, nodes.resources(), options_.kernel);
  const auto best = estimates && totals_.empty() ? ceilings_.winner(feasible, plan, options_.kernel, start)
                                                 : best_of(feasible, ranking, start);
  decision.score_time = options_.clock() - filtered;
  return best;
}

void Engine::add_up(std::span<const Profile::Stage* const> scorers, const Subject& subject, const NodeSet& feasible) {
  totals_.clear();
  for (const auto* stage : scorers) {
    scores_.skip();
    stage->plugin->score(subject, feasible, scores_);
    if (scores_.form() != Scores::Form::varied) continue;
    const auto values = scores_.values();
    totals_.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) totals_[i] += stage->weight * values[i];
  }
}

std::optional<NodeId> Engine::best_of(const NodeSet& feasible, const Ranking& ranking, NodeId start) const {
  if (totals_.empty()) return ranking.winner(feasible, start);
  Contest contest{start};
  feasible.for_each([&](NodeId node) { contest.enter(node, totals_[node] + ranking.total(node)); });
  return contest.winner();
}

void Engine::account_for_failure(const Profile& profile, const Subject& subject, PostFilter post_filter,
                                 Decision& decision) {
  const auto diagnosis = Diagnosis::of(profile, subject);
  decision.message = diagnosis.message(subject.nodes().count());
  decision.rejecters = diagnosis.rejecters();
  if (const auto* hold = diagnosis.hold()) {
    decision.reason = hold->wait_reason;
  } else {
    decision.curable = diagnosis.is_held_by_quota() || !diagnosis.without_hopeless(subject.nodes().all()).empty();
  }
  if (post_filter) post_filter(ledger_, profile, subject, diagnosis, decision);
}

}  // namespace troupe

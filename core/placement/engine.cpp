#include "core/placement/engine.hpp"

#include "core/placement/room.hpp"

namespace troupe {

namespace {

/// The nodes to send to extenders. Empty if their answers so far are enough to decide.
std::vector<std::string> nodes_to_ask_about(const Profile& profile, const CycleState& state) {
  const auto& nodes = state.nodes();
  const auto feasible = Diagnosis::of(profile, state.without_extenders()).feasible;
  auto unheard = feasible;
  for (const auto& each :
       state.extender_result ? std::span{state.extender_result->nodes} : std::span<const ExtenderNodeResult>{}) {
    const auto node = nodes.find(each.node);
    if (node && each.kept && feasible.contains(*node)) return {};
    if (node) unheard.erase(*node);
  }
  std::vector<std::string> names;
  if (!unheard.empty()) feasible.for_each([&](NodeId node) { names.push_back(nodes.name(node)); });
  return names;
}

}  // namespace

Decision Engine::decide(const Profile& profile, const CycleState& state, Effort effort) {
  const auto started = options_.clock();
  const auto& pod = state.pod;
  const auto* extender_result = state.extender_result;
  Decision decision{.uid = pod.uid, .used_extenders = extender_result != nullptr};
  if (extender_result && !extender_result->error.empty()) {
    decision.message = extender_result->error;
    decision.reason = WaitReason::error;
    return decision;
  }
  if (effort == Effort::extenders && profile.extenders(pod, &ExtenderConfig::judges_nodes) != 0) {
    if (auto nodes = nodes_to_ask_about(profile, state); !nodes.empty()) {
      decision.extender_request = ExtenderRequest{pod.uid, std::move(nodes)};
      return decision;
    }
  }

  if (const auto node = failed_last(profile, state) ? std::nullopt : choose(profile, state, effort, decision)) {
    decision.node = state.nodes().name(*node);
  } else if (effort <= Effort::fit) {
    decision.rejecters = ~PluginSet{0};
  } else {
    diagnose(profile, state);
    decision = last_failure_.decision;
    decision.uid = pod.uid;
  }
  decision.filter_time = options_.clock() - started - decision.score_time;
  return decision;
}

std::optional<NodeId> Engine::choose(const Profile& profile, const CycleState& state, Effort effort,
                                     Decision& decision) {
  const auto& nodes = state.nodes();
  if (const auto nomination = state.home.empty() ? ledger_.nomination_of(state.pod.uid) : state.home;
      !nomination.empty()) {
    if (const auto home = nodes.find(std::string{nomination}); home && profile.admits(state, *home)) return home;
  }
  ScanPlan plan;
  FilterResult result{state.within ? *state.within : nodes.all()};
  profile.filter(state, result, &plan);
  const auto unplanned = plan_scores(profile, state, plan);
  auto& ranking = ranking_for(profile, state);
  const bool estimates = rankings_.is_one_off(ranking) && ScoreBounds::serves(plan);
  auto feasible = estimates ? bounds_.estimate(result.remaining(), plan, nodes.resources())
                            : ranking.refresh(result.remaining(), plan, nodes.resources(), options_.kernel);
  if (!nodes.nominated().empty()) {
    // The scan does not count nominated pods.
    for (const auto& need : plan.fit) feasible -= full_with_nominees(state, need, feasible);
  }
  if (effort == Effort::any || feasible.empty()) return feasible.last();

  const auto filtered = options_.clock();
  const auto start = static_cast<NodeId>(first_choice_ * static_cast<double>(nodes.count()));
  add_up(profile, unplanned, state, feasible);
  // The score bounds cover only the scan's plugins, so with other scores the exact ranking is needed.
  if (estimates && !totals_.empty()) ranking.refresh(feasible, plan, nodes.resources(), options_.kernel);
  const auto best = estimates && totals_.empty() ? bounds_.winner(feasible, plan, options_.kernel, start)
                                                 : best_of(feasible, ranking, start);
  decision.score_time = options_.clock() - filtered;
  return best;
}

std::vector<const Profile::Stage*> Engine::plan_scores(const Profile& profile, const CycleState& state,
                                                       ScanPlan& plan) {
  std::vector<const Profile::Stage*> unplanned;
  for (const auto& stage : profile.scorers()) {
    if (!stage.plugin->plan_score(state, stage.weight, plan)) unplanned.push_back(&stage);
  }
  return unplanned;
}

Ranking& Engine::ranking_for(const Profile& profile, const CycleState& state) {
  const std::pair basis{state.store().access().kubernetes_version, ledger_.has_accelerators()};
  if (std::exchange(basis_, basis) != basis) rankings_ = {};
  // Other entries leave other devices free, which DevicePacking sees.
  return state.skipped_entries > 0 ? rankings_.one_off() : rankings_.find(profile.index(), state.pod.demand);
}

Engine::Totals Engine::totals(const Profile& profile, const CycleState& state, NodeSet nodes, ScanPlan plan) {
  const auto unplanned = plan_scores(profile, state, plan);
  auto& ranking = ranking_for(profile, state);
  const auto feasible = ranking.refresh(std::move(nodes), plan, state.nodes().resources(), options_.kernel);
  add_up(profile, feasible.empty() ? decltype(unplanned){} : unplanned, state, feasible);
  return {&ranking, totals_};
}

void Engine::add_up(const Profile& profile, std::span<const Profile::Stage* const> scorers, const CycleState& state,
                    const NodeSet& feasible) {
  totals_.clear();
  for (const auto* stage : scorers) {
    scores_.skip();
    profile.score(*stage, state, feasible, scores_);
    if (scores_.form() != Scores::Form::varied) continue;
    const auto values = scores_.values();
    totals_.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) totals_[i] += stage->weight * values[i];
  }
}

std::optional<NodeId> Engine::best_of(const NodeSet& feasible, const Ranking& ranking, NodeId start) const {
  if (totals_.empty()) return ranking.winner(feasible, start);
  BestNode contest{start};
  feasible.for_each([&](NodeId node) { contest.enter(node, totals_[node] + ranking.total(node)); });
  return contest.winner();
}

bool Engine::failed_last(const Profile& profile, const CycleState& state) const {
  return !state.extender_result && last_failure_.version == ledger_.version() &&
         last_failure_.signature == PodSignature::of(profile, state, ~PluginSet{0});
}

const Diagnosis& Engine::diagnose(const Profile& profile, const CycleState& state) {
  auto& [version, signature, diagnosis, decision] = last_failure_;
  if (failed_last(profile, state)) return diagnosis;
  version = ledger_.version();
  diagnosis = Diagnosis::of(profile, state);
  signature.reset();
  if (!state.extender_result && diagnosis.feasible.empty()) signature = PodSignature::of(profile, state, ~PluginSet{0});
  decision = {.message = diagnosis.message(state.nodes().count()),
              .rejecters = diagnosis.rejecters(),
              .used_extenders = state.extender_result != nullptr};
  if (const auto* hold = diagnosis.hold()) {
    decision.reason = hold->wait_reason;
    decision.is_held = true;
  } else {
    if (diagnosis.is_held_by_quota()) decision.reason = diagnosis.rejections.front().wait_reason;
    decision.resolvable = diagnosis.is_held_by_quota() || !diagnosis.without_hopeless(state.nodes().all()).empty();
  }
  return diagnosis;
}

}  // namespace troupe

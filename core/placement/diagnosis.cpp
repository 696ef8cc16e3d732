#include "core/placement/diagnosis.hpp"

#include "core/model/interner.hpp"
#include "core/placement/pod_claims.hpp"

namespace troupe {

namespace {

Stages stages_of(const Profile& profile, const CycleState& state, const Diagnosis& diagnosis) {
  const auto skips = [&](const PluginInfo& info) { return info.make && profile.plugin(info.id)->skips(state); };
  Stages stages{.idle = plugins_where(skips) & ~diagnosis.rejecters()};
  for (const auto& point : profile.config().plugins)
    std::ranges::transform(point, std::back_inserter(stages.plugins.emplace_back()), &WeightedPlugin::id);
  const auto whole = std::ranges::find_if(diagnosis.rejections, &Rejection::pod_wide);
  if (whole != diagnosis.rejections.end()) stages.pod_refusal = {whole->plugin, {whole->reason}};
  if (state.extender_result) stages.replies = state.extender_result->replies;
  return stages;
}

}  // namespace

Diagnosis Diagnosis::of(const Profile& profile, const CycleState& state) {
  Diagnosis diagnosis;
  FilterResult result{state.nodes().all(), &diagnosis.rejections};
  profile.filter(state, result);
  diagnosis.feasible = result.remaining();
  return diagnosis;
}

PluginSet Diagnosis::rejecters() const {
  PluginSet plugins = 0;
  for (const auto& rejection : rejections) plugins |= bit_of(rejection.plugin);
  return plugins;
}

const Rejection* Diagnosis::hold() const {
  const auto found = std::ranges::find_if(rejections, &Rejection::is_hold);
  return found == rejections.end() ? nullptr : &*found;
}

NodeSet Diagnosis::without_hopeless(NodeSet nodes) const {
  for (const auto& rejection : rejections) {
    if (rejection.resolvable == Resolvable::no) nodes -= rejection.nodes;
  }
  return nodes;
}

NodeRefusal Diagnosis::refusal_of(NodeId node) const {
  NodeRefusal refusal;
  for (const auto& rejection : rejections) {
    if (!rejection.nodes.contains(node)) continue;
    refusal.plugin = rejection.plugin;
    refusal.reasons.push_back(rejection.reason);
  }
  return refusal;
}

std::string Diagnosis::message(std::size_t node_count) const {
  if (const auto* held = hold()) return held->reason;
  if (node_count == 0) return "no nodes available to schedule pods";
  std::map<std::string, std::size_t> reasons;
  for (const auto& rejection : rejections) {
    if (rejection.pod_wide) return cat("0/", node_count, " nodes are available: ", rejection.reason, ".");
    reasons[rejection.reason] += rejection.nodes.count();
  }
  return availability_message(node_count, reasons);
}

std::string availability_message(std::size_t node_count, const std::map<std::string, std::size_t>& reasons) {
  std::vector<std::string> entries;
  entries.reserve(reasons.size());
  for (const auto& [reason, count] : reasons) entries.push_back(cat(count, " ", reason));
  std::ranges::sort(entries);
  return cat("0/", node_count, " nodes are available: ", join(entries, ", "), ".");
}

Explanation explain(const Profile& profile, const CycleState& state) {
  const auto diagnosis = Diagnosis::of(profile, state);
  Explanation explanation;
  if (profile.records(state.pod)) explanation.stages = stages_of(profile, state, diagnosis);
  std::vector<std::pair<std::int64_t, Scores>> weighted;
  for (const auto& stage : profile.scorers()) {
    Scores scores;
    if (explanation.stages) scores.keep_raw();
    if (!diagnosis.feasible.empty()) profile.score(stage, state, diagnosis.feasible, scores);
    if (scores.form() == Scores::Form::skipped) continue;
    explanation.scorers.push_back(stage.id);
    weighted.emplace_back(stage.weight, std::move(scores));
  }

  Interner<NodeRefusal> refusals;
  std::optional<PodClaims> claims;
  if (has_claims(state.pod)) claims.emplace(state);
  explanation.nodes.reserve(state.nodes().count());
  state.nodes().all().for_each([&](NodeId node) {
    auto& verdict = explanation.nodes.emplace_back(state.nodes().name(node));
    if (diagnosis.feasible.contains(node)) {
      verdict.scores.reserve(weighted.size());
      for (const auto& [weight, scores] : weighted) {
        verdict.scores.push_back(weight * scores.of(node));
        if (explanation.stages) verdict.raw_scores.push_back(scores.raw_of(node));
      }
      return;
    }
    auto refusal = diagnosis.refusal_of(node);
    if (claims && refusal.plugin == PluginId::dynamic_resources) refusal.requests = claims->requests_on(node);
    verdict.refusal = refusals(std::move(refusal));
  });
  return explanation;
}

}  // namespace troupe

#include "core/placement/diagnosis.hpp"

#include "core/model/interner.hpp"

namespace troupe {

Diagnosis Diagnosis::of(const Profile& profile, const Subject& subject) {
  Diagnosis diagnosis;
  Sieve sieve{subject.nodes().all(), &diagnosis.rejections};
  profile.filter(subject, sieve);
  diagnosis.feasible = sieve.remaining();
  return diagnosis;
}

PluginSet Diagnosis::rejecters() const {
  PluginSet plugins = 0;
  for (const auto& rejection : rejections) plugins |= bit_of(rejection.plugin);
  return plugins;
}

NodeSet Diagnosis::without_hopeless(NodeSet nodes) const {
  for (const auto& rejection : rejections) {
    if (rejection.cure == Cure::none) nodes -= rejection.nodes;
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

Explanation explain(const Profile& profile, const Subject& subject) {
  const auto diagnosis = Diagnosis::of(profile, subject);
  Explanation explanation;
  std::vector<std::pair<std::int64_t, Scores>> weighted;
  for (const auto& stage : profile.scorers()) {
    Scores scores;
    if (!diagnosis.feasible.empty()) stage.plugin->score(subject, diagnosis.feasible, scores);
    if (scores.form() == Scores::Form::skipped) continue;
    explanation.scorers.push_back(stage.id);
    weighted.emplace_back(stage.weight, std::move(scores));
  }

  Interner<NodeRefusal> refusals;
  explanation.nodes.reserve(subject.nodes().count());
  subject.nodes().all().for_each([&](NodeId node) {
    auto& verdict = explanation.nodes.emplace_back(subject.nodes().name(node));
    if (diagnosis.feasible.contains(node)) {
      verdict.scores.reserve(weighted.size());
      for (const auto& [weight, scores] : weighted) verdict.scores.push_back(weight * scores.of(node));
      return;
    }
    verdict.refusal = refusals(diagnosis.refusal_of(node));
  });
  return explanation;
}

}  // namespace troupe

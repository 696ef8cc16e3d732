#include "core/placement/plugins/plugins.hpp"

namespace troupe {
namespace {

/// Applies what extenders have said. It calls nobody.
class ExtenderAdvice final : public Plugin {
 public:
  void filter(const Subject& subject, Sieve& sieve) const override {
    if (!subject.advice || subject.advice->nodes.empty()) return;
    auto kept = subject.nodes().none();
    std::map<std::pair<std::string_view, bool>, NodeSet> refused;
    for (const auto& each : subject.advice->nodes) {
      const auto node = subject.nodes().find(each.node);
      if (node)
        (each.kept ? kept : refused.try_emplace({each.reason, each.curable}, kept.block_count()).first->second)
            .insert(*node);
    }
    for (const auto& [why, nodes] : refused) sieve.reject(nodes, why.first, why.second ? Cure::eviction : Cure::none);
    sieve.keep_only(kept, "node(s) had no room when the extenders were asked", Cure::none);
  }

  /// What an extender goes by is unknown, so any sign of more room counts.
  ChangeKinds retry_on() const override { return change::of_nodes | change::pod_left; }

  void score(const Subject& subject, const NodeSet& feasible, Scores& scores) const override {
    if (!subject.advice || subject.advice->nodes.empty()) return;
    const auto values = scores.vary(feasible);
    for (const auto& each : subject.advice->nodes) {
      if (const auto node = subject.nodes().find(each.node)) values[*node] = each.score;
    }
  }
};

}  // namespace

PluginPointer make_extender() { return std::make_unique<ExtenderAdvice>(); }

}  // namespace troupe

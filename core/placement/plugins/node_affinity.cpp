#include "core/placement/node_matching.hpp"
#include "core/placement/plugins/plugins.hpp"

namespace troupe {
namespace {

/// The names that the term's `matchFields` leave, or nothing if it does not list names.
std::optional<std::vector<std::string>> names_allowed_by(const NodeTerm& term) {
  std::optional<std::vector<std::string>> names;
  for (const auto& requirement : term.on_name) {
    if (requirement.op != Operator::in) continue;
    if (!names) names = requirement.values;
    std::erase_if(*names, [&](const std::string& name) { return !requirement.accepts(&name); });
  }
  return names;
}

class NodeAffinityPlugin final : public Plugin {
 public:
  explicit NodeAffinityPlugin(NodeAffinity added) : added_{std::move(added)} {}

  void pre_filter(const CycleState& state, FilterResult& result) const override {
    const auto& required = state.constraints().node_affinity.required;
    if (!required || required->empty()) return;
    auto named = state.nodes().none();
    bool any_name = false;
    for (const auto& term : *required) {
      const auto names = names_allowed_by(term);
      if (!names) return;
      for (const auto& name : *names) {
        any_name = true;
        if (const auto row = state.nodes().find(name)) named.insert(*row);
      }
    }
    if (any_name) {
      result.keep_only(named, "node(s) didn't satisfy plugin(s) [NodeAffinity]", Resolvable::no);
    } else {
      result.refuse_pod("pod affinity terms conflict");
    }
  }

  void filter(const CycleState& state, FilterResult& result) const override {
    if (added_.required) {
      result.keep_only(nodes_matching_any(state.nodes(), *added_.required),
                       "node(s) didn't match scheduler-enforced node affinity", Resolvable::no);
    }
    const auto& constraints = state.constraints();
    if (constraints.node_selector.empty() && !constraints.node_affinity.required) return;
    result.keep_only(nodes_selected_by(state.nodes(), constraints), "node(s) didn't match Pod's node affinity/selector",
                     Resolvable::no);
  }

  ChangeKinds retry_on() const override { return change::node_relabelled; }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    const auto& own = state.constraints().node_affinity.preferred;
    if (own.empty() && added_.preferred.empty()) return;
    const auto weights = scores.vary(feasible);
    for (const auto* terms : {&added_.preferred, &own}) {
      for (const auto& preferred : *terms) {
        (nodes_matching(state.nodes(), preferred.term) & feasible).for_each([&](NodeId node) {
          weights[node] += preferred.weight;
        });
      }
    }
    scores.normalise(feasible, Scores::Better::higher);
  }

 private:
  NodeAffinity added_;
};

}  // namespace

PluginPointer make_node_affinity(NodeAffinity added) { return std::make_unique<NodeAffinityPlugin>(std::move(added)); }

}  // namespace troupe

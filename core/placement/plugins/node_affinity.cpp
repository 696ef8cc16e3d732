#include <nlohmann/json.hpp>

#include "core/placement/node_matching.hpp"
#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

std::vector<Requirement> read_requirements(const Setting& list, SelectorUse use) {
  std::vector<Requirement> requirements;
  for (const auto& entry : list.items()) {
    entry.allow_only({"key", "operator", "values"});
    const auto op = parse_operator(entry["operator"].text());
    if (!op) entry["operator"].fail(cat("there is no operator ", in_quotes(entry["operator"].text())));
    const auto& added = requirements.emplace_back(entry["key"].qualified_name(), *op, entry["values"].texts());
    if (const auto fault = fault_in(added, use)) entry[fault->field].fail(fault->problem);
  }
  return requirements;
}

NodeTerm read_node_term(const Setting& term) {
  term.allow_only({"matchExpressions", "matchFields"});
  return {read_requirements(term["matchExpressions"], SelectorUse::node_labels),
          read_requirements(term["matchFields"], SelectorUse::node_fields)};
}

NodeAffinity read_added_affinity(const Setting& args) {
  constexpr std::string_view required = "requiredDuringSchedulingIgnoredDuringExecution";
  constexpr std::string_view preferred = "preferredDuringSchedulingIgnoredDuringExecution";
  const auto added = args["addedAffinity"];
  added.allow_only({required, preferred});
  NodeAffinity affinity;
  if (added[required]) {
    added[required].allow_only({"nodeSelectorTerms"});
    auto& terms = affinity.required.emplace();
    for (const auto& term : added[required]["nodeSelectorTerms"].items()) terms.push_back(read_node_term(term));
  }
  for (const auto& term : added[preferred].items()) {
    term.allow_only({"weight", "preference"});
    affinity.preferred.push_back({term["weight"].integer(0, 0), read_node_term(term["preference"])});
  }
  return affinity;
}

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
  explicit NodeAffinityPlugin(const Setting& args) : added_{read_added_affinity(args)} {}

  bool skips(const CycleState& state) const override {
    return state.constraints().node_selector.empty() && !state.constraints().node_affinity.required && !added_.required;
  }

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

  std::optional<NodeFix> fix(const CycleState& state, Node node) const override {
    auto needed = Selector::of(state.constraints().node_selector).requirements;
    if (const auto& terms = state.constraints().node_affinity.required; terms && !terms->empty())
      std::ranges::copy(terms->front().on_labels, std::back_inserter(needed));
    const auto unmet = std::ranges::find_if(
        needed, [&](const Requirement& each) { return !each.accepts(node.labels.find(each.key)); });
    if (unmet == needed.end() || (unmet->op != Operator::in && unmet->op != Operator::exists) ||
        unmet->key == "kubernetes.io/hostname")
      return std::nullopt;
    const auto value = node.labels[unmet->key] = unmet->values.empty() ? "true" : unmet->values.front();
    const nlohmann::json patch{{"metadata", {{"labels", {{unmet->key, value}}}}}};
    return NodeFix{cat("give a node the label ", unmet->key, "=", value, ", such as ", node.name), patch.dump(), node};
  }

 private:
  NodeAffinity added_;
};

}  // namespace

PluginInfo node_affinity_plugin() {
  return {.name = "NodeAffinity",
          .points = {Point::pre_filter, Point::filter, Point::pre_score, Point::score},
          .default_weight = 2,
          .args = {"addedAffinity"},
          .retry_on = change::node_relabelled,
          .fix_cost = FixCost::label,
          .make = make_plugin<NodeAffinityPlugin>};
}

}  // namespace troupe

#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

/// The nodes that share a domain with a counted row.
void add_neighbours(const NodeTable& nodes, const std::string& key, const RowCounts& counts, NodeSet& into) {
  if (counts.empty()) return;
  const auto& topology = nodes.topology(key);
  auto seen = nodes.none();
  for (const auto& [row, count] : counts) {
    if (topology.domain_of[row] != Topology::nowhere && !seen.contains(row))
      seen |= topology.members[topology.domain_of[row]];
  }
  into |= seen;
}

const RowCounts& pods_matching(const CycleState& state, std::vector<PodTerm> terms) {
  return state.ledger.selector_counts().tally({state.pod.ns, std::move(terms)});
}

/// Whether one of the owner's terms matches the other pod. With `node`, only terms whose topologyKey it has.
bool any_picks(const CycleState& state, std::span<const PodTerm> terms, const Pod& owner, const Pod& other,
               std::optional<NodeId> node = {}) {
  return std::ranges::any_of(terms, [&](const PodTerm& term) {
    return state.store().term_matches(term, owner.ns, other) &&
           (!node || state.nodes().node(*node)->labels.contains(term.topology_key));
  });
}

/// The raw scores: weights added to whole domains.
class Attraction {
 public:
  explicit Attraction(const NodeTable& nodes) : nodes_{nodes} {}

  void add(const std::string& key, const RowCounts& counts, std::int64_t weight) {
    if (counts.empty() || weight == 0) return;
    const auto& topology = nodes_.topology(key);
    auto& sums = by_topology_[&topology];
    sums.resize(topology.members.size());
    for (const auto& [row, count] : counts) {
      if (topology.domain_of[row] != Topology::nowhere) sums[topology.domain_of[row]] += weight * count;
    }
  }

  void score(const NodeSet& feasible, Scores& scores) const {
    if (by_topology_.empty()) return;
    const auto values = scores.vary(feasible);
    for (const auto& [topology, sums] : by_topology_) {
      (feasible & topology->nodes).for_each([&](NodeId node) { values[node] += sums[topology->domain_of[node]]; });
    }
    scores.note_raw();
    auto least = max_amount;
    auto most = -max_amount;
    feasible.for_each([&](NodeId node) {
      least = std::min(least, values[node]);
      most = std::max(most, values[node]);
    });
    if (least == most) {
      scores.fill(0);
      return;
    }
    const auto range = static_cast<double>(most - least);
    feasible.for_each([&](NodeId node) {
      values[node] = static_cast<std::int64_t>(max_score * (static_cast<double>(values[node] - least) / range));
    });
  }

 private:
  const NodeTable& nodes_;
  std::map<const Topology*, std::vector<std::int64_t>> by_topology_;
};

class InterPodAffinity final : public Plugin {
 public:
  explicit InterPodAffinity(const Setting& args)
      : hard_weight_{args["hardPodAffinityWeight"].integer(1, 0, 100)},
        ignore_existing_preferences_{args["ignorePreferredTermsOfExistingPods"].flag(false)} {}

  bool skips(const CycleState& state) const override {
    return state.constraints().pod_affinity.required.empty() && state.constraints().pod_anti_affinity.required.empty();
  }

  void filter(const CycleState& state, FilterResult& result) const override {
    if (needs_hidden_namespaces(state)) {
      result.hold_pod(*state.store().hold_for(bit_of(Kind::name_space)));
      return;
    }
    filter_by_affinity(state, result);
    filter_by_anti_affinity(state, result);
    filter_by_placed_pods(state, result);
  }

  bool minds(const CycleState& state, const Pod& other) const override {
    const auto& own = state.constraints();
    return any_picks(state, own.pod_affinity.required, state.pod, other) ||
           any_picks(state, own.pod_anti_affinity.required, state.pod, other) ||
           any_picks(state, other.constraints->pod_anti_affinity.required, other, state.pod);
  }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    const auto& attracting = state.constraints().pod_affinity.preferred;
    const auto& repelling = state.constraints().pod_anti_affinity.preferred;
    if (ignore_existing_preferences_ && attracting.empty() && repelling.empty()) return;
    Attraction attraction{state.nodes()};
    for (const auto& term : attracting) attraction.add(term.topology_key, pods_matching(state, {term}), term.weight);
    for (const auto& term : repelling) attraction.add(term.topology_key, pods_matching(state, {term}), -term.weight);
    state.ledger.placed_terms().for_each_picking(
        state.pod, state.store(), [&](const PlacedTerms::Term& placed, const RowCounts& owners) {
          const auto weight = placed.term.weight;
          const auto pull = weight == 0 ? hard_weight_ : weight;
          attraction.add(placed.term.topology_key, owners, placed.repels ? -weight : pull);
        });
    attraction.score(feasible, scores);
  }

 private:
  static bool needs_hidden_namespaces(const CycleState& state) {
    const auto selects = [](const PodTerm& term) {
      return term.namespace_selector && !term.namespace_selector->requirements.empty();
    };
    return state.store().is_hidden(Kind::name_space) &&
           (std::ranges::any_of(state.constraints().pod_affinity.required, selects) ||
            std::ranges::any_of(state.constraints().pod_anti_affinity.required, selects));
  }

  static void filter_by_affinity(const CycleState& state, FilterResult& result) {
    const auto& terms = state.constraints().pod_affinity.required;
    if (terms.empty()) return;
    const auto& nodes = state.nodes();
    const auto& partners = pods_matching(state, terms);
    auto keyed = nodes.all();
    auto accompanied = nodes.all();
    bool is_first = state.ledger.selector_counts().matches({state.pod.ns, terms}, state.pod);
    for (const auto& term : terms) {
      auto near = nodes.none();
      add_neighbours(nodes, term.topology_key, partners, near);
      is_first &= near.empty();
      accompanied &= near;
      keyed &= nodes.topology(term.topology_key).nodes;
    }
    result.keep_only(is_first ? keyed : accompanied, "node(s) didn't match pod affinity rules", Resolvable::no);
  }

  static void filter_by_anti_affinity(const CycleState& state, FilterResult& result) {
    const auto& terms = state.constraints().pod_anti_affinity.required;
    if (terms.empty()) return;
    auto barred = state.where_a_nominee(result.remaining(), [&](const Pod& nominee, NodeId node) {
      return any_picks(state, terms, state.pod, nominee, node);
    });
    for (const auto& term : terms)
      add_neighbours(state.nodes(), term.topology_key, pods_matching(state, {term}), barred);
    result.reject(barred, "node(s) didn't match pod anti-affinity rules", Resolvable::by_eviction);
  }

  static void filter_by_placed_pods(const CycleState& state, FilterResult& result) {
    const auto repels = [&](const Pod& nominee, NodeId node) {
      return any_picks(state, nominee.constraints->pod_anti_affinity.required, nominee, state.pod, node);
    };
    auto barred = state.nodes().has_repelling_nominees() ? state.where_a_nominee(result.remaining(), repels)
                                                         : state.nodes().none();
    state.ledger.placed_terms().for_each_picking(
        state.pod, state.store(), [&](const PlacedTerms::Term& placed, const RowCounts& owners) {
          if (placed.repels && placed.term.weight == 0)
            add_neighbours(state.nodes(), placed.term.topology_key, owners, barred);
        });
    result.reject(barred, "node(s) didn't satisfy existing pods anti-affinity rules", Resolvable::by_eviction);
  }

  std::int32_t hard_weight_;
  bool ignore_existing_preferences_;
};

}  // namespace

PluginInfo inter_pod_affinity_plugin() {
  return {.name = "InterPodAffinity",
          .points = {Point::pre_filter, Point::filter, Point::pre_score, Point::score},
          .default_weight = 2,
          .args = {"hardPodAffinityWeight", "ignorePreferredTermsOfExistingPods"},
          .retry_on = change::pod_left | change::pod_placed | change::node_relabelled | change::node_removed |
                      change::namespaces,
          .is_cluster_wide = true,
          .reads_labels = true,
          .fix_cost = FixCost::move_pod,
          .make = make_plugin<InterPodAffinity>};
}

}  // namespace troupe

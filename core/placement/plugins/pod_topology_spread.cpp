#include <cmath>

#include "core/placement/node_matching.hpp"
#include "core/placement/plugin.hpp"
#include "core/placement/plugins/domain_sums.hpp"

namespace troupe {
namespace {

constexpr std::string_view host_name_key = "kubernetes.io/hostname";

/// A constraint, with the pods that it counts for one pod.
struct Spread {
  const SpreadConstraint* constraint;
  /// Absent if it counts none.
  std::optional<PodQuery> query;

  bool counts(const CycleState& state, const Pod& pod) const {
    return query && state.ledger.selector_counts().matches(*query, pod);
  }

  const RowCounts& tally(const CycleState& state) const {
    static const RowCounts nothing;
    return query ? state.ledger.selector_counts().tally(*query) : nothing;
  }

  /// The `keyed` nodes that count under nodeAffinityPolicy and nodeTaintsPolicy.
  NodeSet included(const CycleState& state, NodeSet keyed) const {
    if (constraint->honor_node_affinity) keyed &= nodes_selected_by(state.nodes(), state.constraints());
    if (constraint->honor_taints) keyed -= nodes_repelling(state.nodes(), state.constraints().tolerations);
    return keyed;
  }
};

NodeSet nodes_with_all_keys(const NodeTable& nodes, std::span<const Spread> spreads) {
  auto keyed = nodes.all();
  for (const auto& spread : spreads) keyed &= nodes.topology(spread.constraint->topology_key).nodes;
  return keyed;
}

/// The least count of any domain, and what it would be if one such domain were left out.
std::pair<std::int64_t, std::int64_t> two_least(const DomainSums& sums, std::size_t domains, std::int32_t min_domains) {
  const auto empty_domains = domains - sums.occupied().size();
  if (std::cmp_less(domains, min_domains) || empty_domains > 1) return {0, 0};
  std::int64_t least = empty_domains == 1 ? 0 : max_amount;
  auto second = max_amount;
  for (const auto domain : sums.occupied()) {
    second = std::min(second, std::max(least, sums.of(domain)));
    least = std::min(least, sums.of(domain));
  }
  return {least, second};
}

NodeSet nodes_too_crowded(const CycleState& state, const Spread& spread, const NodeSet& keyed,
                          const NodeSet& candidates) {
  const auto& constraint = *spread.constraint;
  const auto& topology = state.nodes().topology(constraint.topology_key);
  const auto included = spread.included(state, keyed);
  DomainSums sums{topology};
  sums.add(spread.tally(state), included);
  const auto [least, second] = two_least(sums, topology.domains_in(included), constraint.min_domains);
  const auto allowed = constraint.max_skew - (spread.counts(state, state.pod) ? 1 : 0);

  auto crowded = state.where_a_nominee(candidates & included, [&](const Pod&, NodeId node) {
    const auto placed = sums.of(topology.domain_of[node]);
    auto count = placed;
    state.for_each_nominee_on(node, [&](const Pod& nominee) { count += spread.counts(state, nominee) ? 1 : 0; });
    return count - (placed == least ? std::min(count, second) : least) > allowed;
  });
  for (const auto domain : sums.occupied()) {
    if (sums.of(domain) - least > allowed) crowded |= topology.members[domain];
  }
  return crowded;
}

/// Adds one soft constraint's share to the raw score of each of the `scored` nodes.
void add_crowding(const CycleState& state, const Spread& spread, const NodeSet& keyed, const NodeSet& scored,
                  std::span<double> crowding) {
  const auto& constraint = *spread.constraint;
  const auto& topology = state.nodes().topology(constraint.topology_key);
  const bool by_host = constraint.topology_key == host_name_key;
  const auto size =
      by_host ? scored.count() : topology.domains_in(scored) + ((scored - topology.nodes).empty() ? 0 : 1);
  const auto weight = std::log(static_cast<double>(size + 2));
  DomainSums sums{topology};
  std::vector<std::int32_t> own;
  if (by_host) {
    own.resize(crowding.size());
    for (const auto& [row, count] : spread.tally(state)) own[row] = count;
  } else {
    sums.add(spread.tally(state), spread.included(state, keyed));
  }
  const double tolerance = constraint.max_skew - 1;
  (scored & topology.nodes).for_each([&](NodeId node) {
    const auto count = by_host ? own[node] : sums.of(topology.domain_of[node]);
    crowding[node] += (static_cast<double>(count) * weight) + tolerance;
  });
}

/// To nearest, halves up, for values that are not negative. Much faster than std::llround.
std::int64_t rounded(double value) {
  const auto whole = static_cast<std::int64_t>(value);
  return value - static_cast<double>(whole) >= 0.5 ? whole + 1 : whole;
}

SpreadConstraint read_default_constraint(const Setting& entry) {
  entry.allow_only({"maxSkew", "topologyKey", "whenUnsatisfiable", "labelSelector", "minDomains", "nodeAffinityPolicy",
                    "nodeTaintsPolicy", "matchLabelKeys"});
  if (entry["labelSelector"]) entry["labelSelector"].fail("must be absent: it is worked out for each pod");
  const auto honors = [](const Setting& policy, bool fallback) {
    return policy.choice<bool>({{"Honor", true}, {"Ignore", false}, {"", fallback}});
  };
  return {.topology_key = entry["topologyKey"].qualified_name(),
          .max_skew = entry["maxSkew"].integer(0, 1),
          .hard = entry["whenUnsatisfiable"].choice<bool>({{"DoNotSchedule", true}, {"ScheduleAnyway", false}}),
          .min_domains = entry["minDomains"].integer(1),
          .honor_node_affinity = honors(entry["nodeAffinityPolicy"], true),
          .honor_taints = honors(entry["nodeTaintsPolicy"], false),
          .match_label_keys = entry["matchLabelKeys"].texts()};
}

class PodTopologySpread final : public Plugin {
 public:
  explicit PodTopologySpread(const Setting& args)
      : system_defaults_{args["defaultingType"].choice<bool>({{"System", true}, {"List", false}, {"", true}})} {
    std::set<std::pair<std::string, bool>> seen;
    for (const auto& entry : args["defaultConstraints"].items()) {
      if (system_defaults_) args["defaultingType"].fail("must be List when there are defaultConstraints");
      const auto& added = default_constraints_.emplace_back(read_default_constraint(entry));
      if (!seen.emplace(added.topology_key, added.hard).second)
        entry.fail("repeats the topologyKey and whenUnsatisfiable of another constraint");
    }
    if (!system_defaults_) return;
    default_constraints_ = {{.topology_key = std::string{host_name_key}, .max_skew = 3, .hard = false},
                            {.topology_key = "topology.kubernetes.io/zone", .max_skew = 5, .hard = false}};
  }

  bool skips(const CycleState& state) const override {
    const auto& own = state.constraints().spread;
    return std::ranges::none_of(own.empty() ? default_constraints_ : own, &SpreadConstraint::hard);
  }

  void filter(const CycleState& state, FilterResult& result) const override {
    if (state.constraints().spread.empty() && std::ranges::any_of(default_constraints_, &SpreadConstraint::hard)) {
      const auto selecting = (bit_of(Kind::service) | owner_kind_of(state.pod)) & ~bit_of(Kind::job);
      if (const auto unlisted = state.store().hold_for(selecting)) result.hold_pod(*unlisted);
    }
    const auto spreads = spreads_of(state, true);
    if (spreads.empty()) return;
    constexpr std::string_view reason = "node(s) didn't match pod topology spread constraints";
    const auto keyed = nodes_with_all_keys(state.nodes(), spreads);
    for (const auto& spread : spreads) {
      result.keep_only(state.nodes().topology(spread.constraint->topology_key).nodes,
                       cat(reason, " (missing required label)"), Resolvable::no);
      result.reject(nodes_too_crowded(state, spread, keyed, result.remaining()), reason, Resolvable::by_eviction);
    }
  }

  bool minds(const CycleState& state, const Pod& other) const override {
    return other.ns == state.pod.ns && std::ranges::any_of(spreads_of(state, true), [&](const Spread& spread) {
             return spread.query && spread.query->terms.front().selector->matches(*other.labels);
           });
  }

  bool gives_way_to_packing(const CycleState& state) const override {
    return system_defaults_ && state.constraints().spread.empty();
  }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    const auto spreads = spreads_of(state, false);
    if (spreads.empty()) return;
    const bool needs_keys = !system_defaults_ || !state.constraints().spread.empty();
    const auto keyed = needs_keys ? nodes_with_all_keys(state.nodes(), spreads) : state.nodes().all();
    const auto scored = feasible & keyed;
    std::vector<double> crowding(state.nodes().capacity());
    for (const auto& spread : spreads) add_crowding(state, spread, keyed, scored, crowding);

    const auto values = scores.vary(feasible);
    auto least = max_amount;
    std::int64_t most = 0;
    scored.for_each([&](NodeId node) {
      values[node] = rounded(crowding[node]);
      least = std::min(least, values[node]);
      most = std::max(most, values[node]);
    });
    scores.note_raw();
    scored.for_each(
        [&](NodeId node) { values[node] = most == 0 ? max_score : max_score * (most + least - values[node]) / most; });
  }

 private:
  /// The pod's hard or soft constraints: its own, or else the defaults.
  std::vector<Spread> spreads_of(const CycleState& state, bool hard) const {
    const auto& own = state.constraints().spread;
    const auto& constraints = own.empty() ? default_constraints_ : own;
    std::vector<Spread> spreads;
    if (std::ranges::count(constraints, hard, &SpreadConstraint::hard) == 0) return spreads;
    const auto siblings = own.empty() ? state.store().siblings_of(state.pod) : Selector{};
    if (own.empty() && siblings.requirements.empty()) return spreads;
    for (const auto& constraint : constraints) {
      if (constraint.hard != hard) continue;
      auto selector = own.empty() ? siblings : constraint.selector;
      if (selector && !own.empty()) selector->narrow(constraint.match_label_keys, Operator::in, *state.pod.labels);
      auto& spread = spreads.emplace_back(&constraint);
      if (selector && !selector->requirements.empty())
        spread.query = {state.pod.ns, {PodTerm{std::move(selector)}}, true};
    }
    return spreads;
  }

  bool system_defaults_;
  std::vector<SpreadConstraint> default_constraints_;
};

}  // namespace

PluginInfo pod_topology_spread_plugin() {
  return {.name = "PodTopologySpread",
          .points = {Point::pre_filter, Point::filter, Point::pre_score, Point::score},
          .default_weight = 2,
          .args = {"defaultingType", "defaultConstraints"},
          .retry_on = change::of_pods | change::node_relabelled | change::node_retainted | change::node_removed |
                      change::selectors,
          .is_cluster_wide = true,
          .reads_labels = true,
          .make = make_plugin<PodTopologySpread>};
}

}  // namespace troupe

#include "core/placement/plugins/plugins.hpp"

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

const RowCounts& pods_matching(const Subject& subject, std::vector<PodTerm> terms) {
  return subject.ledger.census().tally({subject.pod.ns, std::move(terms)});
}

/// Whether one of the owner's terms picks the other pod, with a key that the node has if one is given.
bool any_picks(const Subject& subject, std::span<const PodTerm> terms, const Pod& owner, const Pod& other,
               std::optional<NodeId> node = {}) {
  return std::ranges::any_of(terms, [&](const PodTerm& term) {
    return subject.catalog().term_matches(term, owner.ns, other) &&
           (!node || subject.nodes().node(*node)->labels.contains(term.topology_key));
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
  explicit InterPodAffinity(PodAffinityArgs args) : args_{args} {}

  void filter(const Subject& subject, Sieve& sieve) const override {
    if (needs_hidden_namespaces(subject)) {
      sieve.hold_pod(*subject.catalog().hold_for(bit_of(Kind::name_space)));
      return;
    }
    filter_by_affinity(subject, sieve);
    filter_by_anti_affinity(subject, sieve);
    filter_by_placed_pods(subject, sieve);
  }

  ChangeKinds retry_on() const override {
    return change::pod_left | change::pod_placed | change::node_relabelled | change::node_removed | change::namespaces;
  }

  bool is_cluster_wide() const override { return true; }

  bool minds(const Subject& subject, const Pod& other) const override {
    const auto& own = subject.constraints();
    return any_picks(subject, own.pod_affinity.required, subject.pod, other) ||
           any_picks(subject, own.pod_anti_affinity.required, subject.pod, other) ||
           any_picks(subject, other.constraints->pod_anti_affinity.required, other, subject.pod);
  }

  void score(const Subject& subject, const NodeSet& feasible, Scores& scores) const override {
    const auto& attracting = subject.constraints().pod_affinity.preferred;
    const auto& repelling = subject.constraints().pod_anti_affinity.preferred;
    if (args_.ignore_existing_preferences && attracting.empty() && repelling.empty()) return;
    Attraction attraction{subject.nodes()};
    for (const auto& term : attracting) attraction.add(term.topology_key, pods_matching(subject, {term}), term.weight);
    for (const auto& term : repelling) attraction.add(term.topology_key, pods_matching(subject, {term}), -term.weight);
    subject.ledger.placed_terms().for_each_picking(
        subject.pod, subject.catalog(), [&](const PlacedTerms::Term& placed, const RowCounts& owners) {
          const auto weight = placed.term.weight;
          const auto pull = weight == 0 ? args_.hard_weight : weight;
          attraction.add(placed.term.topology_key, owners, placed.repels ? -weight : pull);
        });
    attraction.score(feasible, scores);
  }

 private:
  static bool needs_hidden_namespaces(const Subject& subject) {
    const auto selects = [](const PodTerm& term) {
      return term.namespace_selector && !term.namespace_selector->requirements.empty();
    };
    return subject.catalog().is_hidden(Kind::name_space) &&
           (std::ranges::any_of(subject.constraints().pod_affinity.required, selects) ||
            std::ranges::any_of(subject.constraints().pod_anti_affinity.required, selects));
  }

  static void filter_by_affinity(const Subject& subject, Sieve& sieve) {
    const auto& terms = subject.constraints().pod_affinity.required;
    if (terms.empty()) return;
    const auto& nodes = subject.nodes();
    const auto& partners = pods_matching(subject, terms);
    auto keyed = nodes.all();
    auto accompanied = nodes.all();
    bool is_first = subject.ledger.census().matches({subject.pod.ns, terms}, subject.pod);
    for (const auto& term : terms) {
      auto near = nodes.none();
      add_neighbours(nodes, term.topology_key, partners, near);
      is_first &= near.empty();
      accompanied &= near;
      keyed &= nodes.topology(term.topology_key).nodes;
    }
    sieve.keep_only(is_first ? keyed : accompanied, "node(s) didn't match pod affinity rules", Cure::none);
  }

  static void filter_by_anti_affinity(const Subject& subject, Sieve& sieve) {
    const auto& terms = subject.constraints().pod_anti_affinity.required;
    if (terms.empty()) return;
    auto barred = subject.where_a_nominee(sieve.remaining(), [&](const Pod& nominee, NodeId node) {
      return any_picks(subject, terms, subject.pod, nominee, node);
    });
    for (const auto& term : terms)
      add_neighbours(subject.nodes(), term.topology_key, pods_matching(subject, {term}), barred);
    sieve.reject(barred, "node(s) didn't match pod anti-affinity rules", Cure::eviction);
  }

  static void filter_by_placed_pods(const Subject& subject, Sieve& sieve) {
    auto barred = subject.where_a_nominee(sieve.remaining(), [&](const Pod& nominee, NodeId node) {
      return any_picks(subject, nominee.constraints->pod_anti_affinity.required, nominee, subject.pod, node);
    });
    subject.ledger.placed_terms().for_each_picking(
        subject.pod, subject.catalog(), [&](const PlacedTerms::Term& placed, const RowCounts& owners) {
          if (placed.repels && placed.term.weight == 0)
            add_neighbours(subject.nodes(), placed.term.topology_key, owners, barred);
        });
    sieve.reject(barred, "node(s) didn't satisfy existing pods anti-affinity rules", Cure::eviction);
  }

  PodAffinityArgs args_;
};

}  // namespace

PluginPointer make_inter_pod_affinity(PodAffinityArgs args) { return std::make_unique<InterPodAffinity>(args); }

}  // namespace troupe

#include <cmath>
#include <set>

#include "tests/reference/reference.hpp"

namespace troupe::test::naive {
namespace {

using Row = std::vector<std::int64_t>;

Row as_percent_of_largest(Row raw) {
  const auto largest = std::ranges::max(raw);
  for (auto& value : raw) value = largest == 0 ? 0 : 100 * value / largest;
  return raw;
}

/// A node without a raw value scores 0.
Row favouring_the_least(const std::map<const Node*, double>& raw, const std::vector<const Node*>& feasible) {
  std::set<std::int64_t> rounded;
  for (const auto& [node, sum] : raw) rounded.insert(std::llround(sum));
  Row scores(feasible.size());
  for (std::size_t i = 0; i < feasible.size(); ++i) {
    if (!raw.contains(feasible[i])) continue;
    const auto most = *rounded.rbegin();
    scores[i] = most == 0 ? 100 : 100 * (most + *rounded.begin() - std::llround(raw.at(feasible[i]))) / most;
  }
  return scores;
}

/// The fit and the balance score, summed.
std::int64_t resource_score(const Pod& pod, const Node& node, const std::vector<const Pod*>& residents, bool packs) {
  std::int64_t fit = 0;
  std::vector<double> fractions;
  for (const auto& [name, padded] : {std::pair{"cpu", &Demand::padded_cpu}, {"memory", &Demand::padded_memory}}) {
    const auto capacity = node.allocatable.get(name);
    auto used = (*pod.demand).*padded;
    auto plain = pod.demand->requests.get(name);
    for (const auto* other : residents) {
      used += (*other->demand).*padded;
      plain += other->demand->requests.get(name);
    }
    used = std::min(used, capacity);
    fit += 100 * (packs ? used : capacity - used) / capacity;
    fractions.push_back(std::min(1.0, static_cast<double>(plain) / static_cast<double>(capacity)));
  }
  const bool asks = pod.demand->requests.contains("cpu") || pod.demand->requests.contains("memory");
  return (fit / 2) + (asks ? static_cast<std::int64_t>((1 - std::abs((fractions[0] - fractions[1]) / 2)) * 100) : 0);
}

}  // namespace

const Node* Reference::best_of(const Pod& pod, const Nodes& feasible, const Placed& placed) const {
  Row taints;
  Row preferences;
  for (const auto* node : feasible) {
    taints.push_back(std::ranges::count_if(node->taints, [&](const Taint& taint) {
      return !taint.is_hard() && !tolerated(taint, pod.constraints->tolerations);
    }));
    auto& sum = preferences.emplace_back();
    for (const auto& [weight, term] : pod.constraints->node_affinity.preferred)
      sum += term.matches(node->name, node->labels) ? weight : 0;
  }
  taints = as_percent_of_largest(taints);
  preferences = as_percent_of_largest(preferences);
  const auto spread = spread_scores(pod, feasible, placed);
  const auto affinity = affinity_scores(pod, feasible, placed);

  Row totals;
  for (std::size_t i = 0; i < feasible.size(); ++i) {
    std::vector<const Pod*> residents;
    for (const auto& [other, host] : placed) {
      if (host == feasible[i]) residents.push_back(other);
    }
    totals.push_back((3 * (100 - taints[i])) + (2 * (preferences[i] + spread[i] + affinity[i])) +
                     resource_score(pod, *feasible[i], residents, packs_) + image_score(pod, *feasible[i]));
  }
  return feasible[std::ranges::max_element(totals) - totals.begin()];
}

Row Reference::spread_scores(const Pod& pod, const Nodes& feasible, const Placed& placed) const {
  const auto spreads = spreads_of(pod, false);
  const auto needed = pod.constraints->spread.empty() ? std::vector<SpreadConstraint>{} : spreads;
  std::map<const Node*, double> raw;
  for (const auto* node : feasible) {
    if (std::ranges::all_of(needed,
                            [&](const SpreadConstraint& each) { return node->labels.contains(each.topology_key); }))
      raw[node] = 0;
  }
  for (const auto& spread : spreads) {
    const auto& key = spread.topology_key;
    const bool by_host = key == "kubernetes.io/hostname";
    auto counts = domain_counts(pod, spread, needed, placed);
    std::set<std::string> values;
    for (const auto& [node, sum] : raw) values.insert(node->labels.get(key));
    for (auto& [node, sum] : raw) {
      if (!node->labels.contains(key)) continue;
      auto count = by_host ? 0 : counts[node->labels.get(key)];
      for (const auto& [other, host] : placed) count += by_host && host == node ? pods_counted(pod, spread, *other) : 0;
      sum += (static_cast<double>(count) * std::log(static_cast<double>((by_host ? raw.size() : values.size()) + 2))) +
             (spread.max_skew - 1);
    }
  }
  return favouring_the_least(raw, feasible);
}

Row Reference::affinity_scores(const Pod& pod, const Nodes& feasible, const Placed& placed) const {
  Row raw(feasible.size());
  const auto add = [&](const std::vector<PodTerm>& terms, const Pod& owner, const Pod& target, const Node& host,
                       int sign) {
    for (const auto& term : terms) {
      if (!picks(term, owner, target)) continue;
      for (std::size_t i = 0; i < feasible.size(); ++i) {
        if (share_domain(*feasible[i], host, term.topology_key)) raw[i] += sign * (term.weight == 0 ? 1 : term.weight);
      }
    }
  };
  for (const auto& [other, host] : placed) {
    add(pod.constraints->pod_affinity.preferred, pod, *other, *host, +1);
    add(pod.constraints->pod_anti_affinity.preferred, pod, *other, *host, -1);
    add(other->constraints->pod_affinity.preferred, *other, pod, *host, +1);
    add(other->constraints->pod_anti_affinity.preferred, *other, pod, *host, -1);
    add(other->constraints->pod_affinity.required, *other, pod, *host, +1);
  }
  const auto [least, most] = std::ranges::minmax(raw);
  for (auto& value : raw)
    value =
        most == least
            ? 0
            : static_cast<std::int64_t>(100 * (static_cast<double>(value - least) / static_cast<double>(most - least)));
  return raw;
}

std::int64_t Reference::image_score(const Pod& pod, const Node& node) const {
  std::int64_t bytes = 0;
  for (const auto& image : node.images) {
    const auto holders =
        std::ranges::count_if(nodes_, [&](const Node& each) { return std::ranges::count(each.images, image) > 0; });
    const auto share = static_cast<double>(holders) / static_cast<double>(nodes_.size());
    bytes += std::ranges::count(pod.constraints->images, image->name) *
             static_cast<std::int64_t>(static_cast<double>(image->bytes) * share);
  }
  const std::int64_t low = 23 << 20;
  const auto high = std::ssize(pod.constraints->images) * (std::int64_t{1000} << 20);
  return 100 * (std::clamp(bytes, low, high) - low) / (high - low);
}

}  // namespace troupe::test::naive

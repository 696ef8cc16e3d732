#include "tests/reference/reference.hpp"

namespace troupe::test::naive {
namespace {

bool is_repelled(const Pod& pod, const Node& node) {
  return std::ranges::any_of(node.taints, [&](const Taint& taint) {
    return taint.is_hard() && !tolerated(taint, pod.constraints->tolerations);
  });
}

bool is_selected(const Pod& pod, const Node& node) {
  const auto& required = pod.constraints->node_affinity.required;
  return Selector::of(pod.constraints->node_selector).matches(node.labels) &&
         (!required ||
          std::ranges::any_of(*required, [&](const NodeTerm& term) { return term.matches(node.name, node.labels); }));
}

}  // namespace

Reference::Refusal Reference::judge(const Pod& pod, const Node& node, const Placed& placed) const {
  auto refusal = filter(pod, node, placed);
  Placed with_nominees;
  for (const auto& other : pods_) {
    if (*other.nominated_node == node.name && other.priority >= pod.priority && other.uid != pod.uid)
      with_nominees.emplace_back(&other, &node);
  }
  if (with_nominees.empty()) return refusal;
  with_nominees.insert(with_nominees.end(), placed.begin(), placed.end());
  auto crowded = filter(pod, node, with_nominees);
  // A nominee cannot make up for affinity that placed pods do not meet.
  const bool lacks_partner = !refusal.reasons.empty() && refusal.reasons.front().ends_with("match pod affinity rules");
  return crowded.reasons.empty() || (lacks_partner && crowded.reasons.front().ends_with("anti-affinity rules"))
             ? refusal
             : crowded;
}

Reference::Refusal Reference::filter(const Pod& pod, const Node& node, const Placed& placed) const {
  const auto& wants = *pod.constraints;
  if (node.unschedulable && !tolerated({"node.kubernetes.io/unschedulable"}, wants.tolerations))
    return {{"node(s) were unschedulable"}, false};
  if (is_repelled(pod, node)) return {{"node(s) had untolerated taint(s)"}, false};
  if (!is_selected(pod, node)) return {{"node(s) didn't match Pod's node affinity/selector"}, false};

  Amounts used;
  for (const auto& [other, host] : placed) {
    if (host != &node) continue;
    for (const auto& port : other->constraints->host_ports) {
      if (std::ranges::count(wants.host_ports, port) > 0)
        return {{"node(s) didn't have free ports for the requested pod ports"}};
    }
    ++used["pods"];
    for (const auto& [name, amount] : other->demand->requests) used[name] += amount;
  }
  Refusal refusal;
  if (used.get("pods") + 1 > node.allocatable.get("pods")) refusal.reasons.emplace_back("Too many pods");
  for (const auto& [name, amount] : pod.demand->requests) {
    if (amount > node.allocatable.get(name) - used.get(name)) refusal.reasons.push_back("Insufficient " + name);
    if (amount > node.allocatable.get(name)) refusal.resolvable = false;
  }
  if (refusal.reasons.empty()) refusal = filter_spread(pod, node, placed);
  return refusal.reasons.empty() ? filter_affinity(pod, node, placed) : refusal;
}

Reference::Refusal Reference::filter_spread(const Pod& pod, const Node& node, const Placed& placed) const {
  const auto spreads = spreads_of(pod, true);
  for (const auto& spread : spreads) {
    if (!node.labels.contains(spread.topology_key))
      return {{"node(s) didn't match pod topology spread constraints (missing required label)"}, false};
    auto counts = domain_counts(pod, spread, spreads, placed);
    const auto least = std::ssize(counts) < spread.min_domains
                           ? 0
                           : std::ranges::min_element(counts, {}, [](const auto& each) { return each.second; })->second;
    const auto self = spread.selector && spread.selector->matches(*pod.labels) ? 1 : 0;
    if (counts[node.labels.get(spread.topology_key)] + self - least > spread.max_skew)
      return {{"node(s) didn't match pod topology spread constraints"}};
  }
  return {};
}

Reference::Refusal Reference::filter_affinity(const Pod& pod, const Node& node, const Placed& placed) const {
  const auto& attracting = pod.constraints->pod_affinity.required;
  const auto matches_all = [&](const Pod& other) {
    return std::ranges::all_of(attracting, [&](const PodTerm& term) { return picks(term, pod, other); });
  };
  bool has_keys = true;
  bool accompanied = true;
  bool is_first = matches_all(pod);
  for (const auto& term : attracting) {
    has_keys &= node.labels.contains(term.topology_key);
    accompanied &= std::ranges::any_of(placed, [&](const auto& each) {
      return matches_all(*each.first) && share_domain(node, *each.second, term.topology_key);
    });
    is_first &= std::ranges::none_of(placed, [&](const auto& each) {
      return matches_all(*each.first) && each.second->labels.contains(term.topology_key);
    });
  }
  if (!has_keys || (!accompanied && !is_first)) return {{"node(s) didn't match pod affinity rules"}, false};

  const auto repels = [&](const Pod& owner, const Pod& target, const Node& host) {
    return std::ranges::any_of(owner.constraints->pod_anti_affinity.required, [&](const PodTerm& term) {
      return picks(term, owner, target) && share_domain(node, host, term.topology_key);
    });
  };
  for (const auto& [other, host] : placed) {
    if (repels(pod, *other, *host)) return {{"node(s) didn't match pod anti-affinity rules"}};
  }
  for (const auto& [other, host] : placed) {
    if (repels(*other, pod, *host)) return {{"node(s) didn't satisfy existing pods anti-affinity rules"}};
  }
  return {};
}

std::vector<SpreadConstraint> Reference::spreads_of(const Pod& pod, bool hard) const {
  auto spreads = pod.constraints->spread;
  Selector joined;
  for (const auto& service : services_) {
    if (service.ns == pod.ns && service.selector.matches(*pod.labels))
      std::ranges::copy(service.selector.requirements, std::back_inserter(joined.requirements));
  }
  if (spreads.empty() && !joined.requirements.empty())
    spreads = {{"kubernetes.io/hostname", 3, false, joined}, {"topology.kubernetes.io/zone", 5, false, joined}};
  std::erase_if(spreads, [&](const SpreadConstraint& each) { return each.hard != hard; });
  return spreads;
}

std::map<std::string, std::int64_t> Reference::domain_counts(const Pod& pod, const SpreadConstraint& spread,
                                                             const std::vector<SpreadConstraint>& needed,
                                                             const Placed& placed) const {
  std::map<std::string, std::int64_t> counts;
  std::vector<std::int64_t*> count_of(nodes_.size());
  for (const auto& node : nodes_) {
    const bool keyed = std::ranges::all_of(
        needed, [&](const SpreadConstraint& each) { return node.labels.contains(each.topology_key); });
    if (!keyed || (spread.honor_node_affinity && !is_selected(pod, node)) ||
        (spread.honor_taints && is_repelled(pod, node)))
      continue;
    count_of[&node - nodes_.data()] = &counts[node.labels.get(spread.topology_key)];
  }
  for (const auto& [other, host] : placed) {
    if (auto* count = count_of[host - nodes_.data()]) *count += pods_counted(pod, spread, *other);
  }
  return counts;
}

}  // namespace troupe::test::naive

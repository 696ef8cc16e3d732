#include "tests/reference/reference.hpp"

#include <set>

namespace troupe::test::naive {

Reference::Reference(const std::vector<Object>& objects, bool packs) : packs_{packs} {
  for (const auto& object : objects) {
    if (const auto* node = as<Node>(object)) nodes_.push_back(*node);
    if (const auto* pod = as<Pod>(object)) pods_.push_back(*pod);
    if (const auto* service = as<Service>(object)) services_.push_back(*service);
    if (const auto* budget = as<DisruptionBudget>(object)) budgets_.push_back(*budget);
    if (const auto* space = as<Namespace>(object)) namespaces_[space->name] = space->labels;
  }
}

std::vector<Attempt> Reference::play_round() {
  std::vector<Pod*> waiting;
  for (auto& pod : pods_) {
    if (pod.needs_node()) waiting.push_back(&pod);
  }
  std::ranges::stable_sort(waiting, std::greater{}, &Pod::priority);
  std::vector<Attempt> attempts;
  attempts.reserve(waiting.size());
  for (auto* pod : waiting) attempts.push_back(attempt(*pod));
  return attempts;
}

bool Reference::place(const std::string& uid) {
  auto& pod = *std::ranges::find(pods_, uid, &Pod::uid);
  pod.never_preempts = true;
  return !attempt(pod).node.empty();
}

std::vector<Pod> Reference::bury() {
  std::vector<Pod> victims;
  std::ranges::copy_if(pods_, std::back_inserter(victims), &Pod::preempted);
  std::erase_if(pods_, [](const Pod& pod) { return pod.preempted; });
  return victims;
}

Attempt Reference::attempt(Pod& pod) {
  const auto all = placed();
  std::vector<Refusal> refusals;
  std::vector<std::string> reasons;
  Nodes feasible;
  for (const auto& node : nodes_) {
    const auto& refusal = refusals.emplace_back(judge(pod, node, all));
    reasons.insert(reasons.end(), refusal.reasons.begin(), refusal.reasons.end());
    if (refusal.reasons.empty()) feasible.push_back(&node);
  }
  Attempt result{pod.uid};
  if (feasible.empty()) {
    result.message = tally_message(nodes_.size(), reasons);
    if (const auto verdict = preempt(pod, refusals, result); !verdict.empty())
      result.message += " preemption: " + verdict;
  } else {
    const bool goes_home = std::ranges::count(feasible, *pod.nominated_node, &Node::name) > 0;
    result.node = pod.node = goes_home ? *pod.nominated_node : best_of(pod, feasible, all)->name;
    pod.nominated_node = {};
  }
  result.nomination = *pod.nominated_node;
  return result;
}

Reference::Placed Reference::placed() const {
  Placed all;
  for (const auto& pod : pods_) {
    const auto node = std::ranges::find(nodes_, pod.node, &Node::name);
    if (node != nodes_.end() && !pod.finished) all.emplace_back(&pod, &*node);
  }
  return all;
}

bool Reference::picks(const PodTerm& term, const Pod& owner, const Pod& other) const {
  if (!term.selector || !term.selector->matches(*other.labels)) return false;
  if (term.namespaces.empty() && !term.namespace_selector) return owner.ns == other.ns;
  return std::ranges::count(term.namespaces, other.ns) > 0 ||
         (term.namespace_selector && term.namespace_selector->matches(namespaces_.at(other.ns)));
}

std::string tally_message(std::size_t nodes, const std::vector<std::string>& reasons) {
  std::set<std::string> entries;
  for (const auto& reason : reasons) entries.insert(cat(std::ranges::count(reasons, reason), " ", reason));
  return cat("0/", nodes, " nodes are available: ", join(entries, ", "), ".");
}

std::int64_t pods_counted(const Pod& pod, const SpreadConstraint& spread, const Pod& other) {
  return !other.terminating && other.ns == pod.ns && spread.selector && !spread.selector->requirements.empty() &&
                 spread.selector->matches(*other.labels)
             ? 1
             : 0;
}

bool share_domain(const Node& a, const Node& b, const std::string& key) {
  const auto* value = a.labels.find(key);
  const auto* other = b.labels.find(key);
  return value && other && *value == *other;
}

}  // namespace troupe::test::naive

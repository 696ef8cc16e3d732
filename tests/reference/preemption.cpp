#include "tests/reference/reference.hpp"

namespace troupe::test::naive {
namespace {

auto importance(const Pod* pod) { return std::tuple{-pod->priority, pod->started, pod->uid}; }

}  // namespace

std::string Reference::preempt(Pod& pod, const std::vector<Refusal>& refusals, Attempt& attempt) {
  if (pod.never_preempts) return "not eligible due to preemptionPolicy=Never.";
  for (const auto& [other, host] : placed()) {
    const bool awaited = host->name == *pod.nominated_node && other->preempted && other->priority < pod.priority;
    if (awaited && refusals[host - nodes_.data()].resolvable)
      return "not eligible due to a terminating pod on the nominated node.";
  }

  std::vector<std::string> reasons;
  std::map<std::tuple<int, int, std::int64_t, std::size_t, std::int64_t, std::size_t>, Eviction> candidates;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const auto eviction = refusals[i].resolvable ? victims_on(pod, nodes_[i])
                                                 : Eviction{.reasons = {"Preemption is not helpful for scheduling"}};
    reasons.insert(reasons.end(), eviction.reasons.begin(), eviction.reasons.end());
    if (eviction.victims.empty()) continue;
    std::int64_t sum = 0;
    for (const auto* victim : eviction.victims) sum += victim->priority + (std::int64_t{1} << 31);
    const auto& top = *eviction.victims.front();
    candidates[{eviction.over_budget, top.priority, sum, eviction.victims.size(),
                -top.started.time_since_epoch().count(), i}] = eviction;
  }
  pod.nominated_node = {};
  if (candidates.empty()) return tally_message(nodes_.size(), reasons);

  const auto& victims = candidates.begin()->second.victims;
  const auto node = victims.front()->node;
  for (const auto* victim : victims) attempt.victims.push_back(victim->uid);
  for (auto& other : pods_) {
    if (std::ranges::count(victims, &other) > 0) other.terminating = other.preempted = true;
    if (*other.nominated_node == node && other.priority < pod.priority) other.nominated_node = {};
  }
  pod.nominated_node = node;
  return {};
}

Reference::Eviction Reference::victims_on(const Pod& pod, const Node& node) const {
  Placed staying;
  std::vector<const Pod*> lower;
  for (const auto& [other, host] : placed()) {
    if (host == &node && other->priority < pod.priority) {
      lower.push_back(other);
    } else {
      staying.emplace_back(other, host);
    }
  }
  if (lower.empty()) return {.reasons = {"No preemption victims found for incoming pod"}};
  Eviction eviction{.reasons = judge(pod, node, staying).reasons};
  if (!eviction.reasons.empty()) return eviction;

  std::ranges::sort(lower, {}, importance);
  auto budgets = budgets_;
  std::map<const Pod*, bool> breaks;
  for (const auto* other : lower) {
    for (auto& budget : budgets) {
      if (budget.ns == other->ns && budget.selector.matches(*other->labels) && --budget.allowed < 0)
        breaks[other] = true;
    }
  }
  std::ranges::stable_partition(lower, [&](const Pod* other) { return breaks[other]; });
  for (const auto* other : lower) {
    staying.emplace_back(other, &node);
    if (judge(pod, node, staying).reasons.empty()) continue;
    staying.pop_back();
    eviction.victims.push_back(other);
    eviction.over_budget += breaks[other] ? 1 : 0;
  }
  std::ranges::sort(eviction.victims, {}, importance);
  return eviction;
}

}  // namespace troupe::test::naive

#include "core/planning/node_search.hpp"

#include "core/placement/room.hpp"

namespace troupe {

void NodeSummaries::refresh() {
  const auto& queues = ledger_.queues();
  if (scales_.empty() || gangs_version_ != queues.gangs_version() || allocatable_ != queues.tree().allocatable()) {
    gangs_version_ = queues.gangs_version();
    allocatable_ = queues.tree().allocatable();
    summaries_.clear();
    scales_.clear();
    for (const bool as_kube_scheduler : {true, false}) scales_.emplace_back(ledger_, as_kube_scheduler);
  }
  summaries_.resize(ledger_.nodes().capacity());
}

void NodeSummaries::sum_up(NodeId node) {
  auto& names = ledger_.queues().tree().names();
  auto& summary = summaries_[node];
  summary.version = ledger_.nodes().version(node);
  summary.least = {};

  for (auto* sum : {&summary.evictable, &summary.largest, &summary.leaving}) sum->clear();
  for (const auto* record : ledger_.nodes().records_on(node)) {
    const auto resources = names.resources_of(*record->pod);
    if (record->pod->terminating) summary.leaving.add(resources);
    if (!may_evict(*record)) continue;
    summary.evictable.add(resources);
    for (ResourceId id = 0; id < resources.size(); ++id)
      summary.largest.at(id) = std::max(summary.largest[id], resources[id]);
    for (std::size_t i = 0; i < scales_.size(); ++i) {
      const auto cost = scales_[i].cost_of(*record);
      auto& least = summary.least.at(i);
      if (least.pods == 0) least = cost;
      least.ends_workload &= cost.ends_workload;
      std::tie(least.priority, least.age) =
          std::min(std::pair{least.priority, least.age}, std::pair{cost.priority, cost.age});
      least.size = std::min(least.size, cost.size);
      least.priority_sum = std::min(least.priority_sum, cost.priority_sum);
    }
  }
}

NodeSearch::NodeSearch(const Profile& profile, const CycleState& state, VictimSet& victims, NodeSummaries& summaries)
    : profile_{profile},
      state_{state.without_extenders()},
      victims_{victims},
      summaries_{summaries},
      yields_to_all_{yields_to_all_nominees(state)} {
  ScanPlan plan;
  FilterResult result{state.nodes().all(), &others_.rejections};
  profile.filter(state_, result, &plan);
  others_.feasible = result.remaining();
  needs_ = std::move(plan.fit);
  for (const auto& need : needs_) need_ids_.push_back(state.ledger.queues().tree().names().id_of(need.resource));
  summaries_.refresh();
}

std::vector<NodeVictims> NodeSearch::cheapest(const NodeSet& nodes, std::size_t most, Bounds* known) {
  std::multimap<VictimCost, NodeVictims> kept;
  const auto may_win = [&](const std::optional<VictimCost>& bound) {
    return bound && (kept.size() < most || *bound < kept.rbegin()->first);
  };
  if (known) known->resize(state_.nodes().capacity());
  Bounds::value_type scratch;
  nodes.for_each([&](NodeId node) {
    auto& [version, bound] = known ? (*known)[node] : scratch;
    if (!known || version != state_.nodes().version(node)) bound = bound_by_summary(node);
    if (may_win(bound) && bound->pods > 0) {
      const auto closer = bound_by_pods(node);
      bound = closer ? std::max(bound, closer) : closer;
    }
    if (auto victims = may_win(bound) ? on(node) : std::nullopt) {
      bound = victims->cost;
      if (may_win(bound)) kept.emplace(*bound, std::move(*victims));
      if (kept.size() > most) kept.erase(std::prev(kept.end()));
    }
    version = state_.nodes().version(node);
  });
  std::vector<NodeVictims> found;
  found.reserve(kept.size());
  for (auto& [cost, victims] : kept) found.push_back(std::move(victims));
  return found;
}

/// Nothing if not even all that may be evicted would free enough.
std::optional<VictimCost> NodeSearch::bound_by_summary(NodeId node) {
  const auto& summary = summaries_.of(node);
  const bool as_kube_scheduler = victims_.source().as_kube_scheduler;
  std::int64_t pods = !as_kube_scheduler && summary.leaving[pod_slots] > 0 ? 0 : 1;
  for (std::size_t i = 0; i < needs_.size(); ++i) {
    const auto id = need_ids_[i];
    const auto& need = needs_[i];
    auto short_by = yields_to_all_ ? short_with_nominees(state_, need, node)
                                   : Int128{need.ask} + need.column.used[node] - need.column.allocatable[node];
    if (!as_kube_scheduler) short_by -= summary.leaving[id];
    if (short_by <= 0) continue;
    if (short_by > summary.evictable[id]) return std::nullopt;
    pods = std::max(
        pods, short_by <= summary.largest[id] ? 1 : ((saturated(short_by) - 1) / saturated(summary.largest[id])) + 1);
  }
  if (pods == 0) return VictimCost{};
  auto cost = summary.least.at(as_kube_scheduler ? 0 : 1);
  if (cost.pods == 0) return std::nullopt;
  cost.size *= pods;
  cost.priority_sum *= pods;
  cost.pods = pods;
  return cost;
}

/// Nothing if the source may take no pod there.
std::optional<VictimCost> NodeSearch::bound_by_pods(NodeId node) const {
  std::optional<VictimCost> least;
  for (const auto* record : state_.nodes().records_on(node)) {
    if (const auto cost = victims_.least_cost_with(*record); cost && (!least || cost < least)) least = cost;
  }
  return least;
}

NodeSearch::Pods NodeSearch::candidates_on(NodeId node, int by_size) const {
  std::vector<std::pair<VictimCost, const PodRecord*>> costs;
  for (const auto* record : state_.nodes().records_on(node)) {
    if (const auto cost = victims_.least_cost_with(*record)) costs.emplace_back(*cost, record).first.size *= by_size;
  }
  std::ranges::sort(costs, is_dearer);
  Pods pods;
  pods.reserve(costs.size());
  for (const auto& [cost, record] : costs) pods.push_back(record);
  return pods;
}

std::optional<NodeVictims> NodeSearch::on(NodeId node) {
  Pods leaving;
  const bool as_kube_scheduler = victims_.source().as_kube_scheduler;
  for (const auto* record : as_kube_scheduler ? std::span<const PodRecord* const>{} : state_.nodes().records_on(node)) {
    if (record->pod->terminating) leaving.push_back(record);
  }
  const auto order = candidates_on(node, +1);
  auto found = search(node, order, leaving);
  if (!found || as_kube_scheduler || found->groups.size() < 2) return found;
  // Sparing the large pods first may cost many small ones where one large one would have done.
  auto other_order = candidates_on(node, -1);
  auto other = other_order == order ? std::nullopt : search(node, std::move(other_order), leaving);
  return other && other->cost < found->cost ? other : found;
}

std::optional<NodeVictims> NodeSearch::search(NodeId node, Pods order, const Pods& leaving) {
  if (order.empty() && leaving.empty()) return std::nullopt;
  const auto by_cost = order;
  // As kube-scheduler does, it first tries to spare the pods that would break a budget if all went.
  const auto breaks = victims_.over_budget(by_cost);
  const auto index_of = [&](const PodRecord* record) { return std::ranges::find(by_cost, record) - by_cost.begin(); };
  const auto is_guarded = [&](const PodRecord* record) -> bool { return breaks[index_of(record)]; };
  if (std::ranges::count(breaks, true) > 0) std::ranges::stable_partition(order, is_guarded);
  for (NodeVictims found{.node = node, .leaving = leaving};;) {
    auto pods = must_go(order, leaving, node);
    if (!pods || (pods->empty() && leaving.empty())) return std::nullopt;
    std::ranges::sort(*pods, {}, index_of);
    if (const auto* refused = victims_.group(*pods, found.groups)) {
      std::erase(order, refused);
      continue;
    }
    for (const auto& group : found.groups) found.cost.add(group.cost);
    if (victims_.source().as_kube_scheduler)
      found.cost.over_budget =
          std::max(found.cost.over_budget, static_cast<std::int32_t>(std::ranges::count_if(*pods, is_guarded)));
    return found;
  }
}

std::optional<NodeSearch::Pods> NodeSearch::must_go(const Pods& order, const Pods& leaving, NodeId node) {
  auto all = order;
  all.insert(all.end(), leaving.begin(), leaving.end());
  Pods going;
  if (is_plain(all)) {
    auto room = room_without(all, node);
    if (!others_.feasible.contains(node) || std::ranges::any_of(room, [](Int128 spare) { return spare < 0; }))
      return std::nullopt;
    for (const auto* record : order) {
      bool stays = true;
      for (std::size_t i = 0; i < room.size() && stays; ++i)
        stays = amount_of(*record->pod, needs_[i].resource) <= room[i];
      for (std::size_t i = 0; i < room.size() && stays; ++i) room[i] -= amount_of(*record->pod, needs_[i].resource);
      if (!stays) going.push_back(record);
    }
    return going;
  }
  auto& transaction = victims_.transaction();
  const auto start = transaction.mark();
  for (const auto* record : all) transaction.remove(*record);
  const bool fits = profile_.admits(state_, node);
  for (const auto* record : fits ? order : Pods{}) {
    const auto mark = transaction.mark();
    transaction.put_back(*record, node);
    if (profile_.admits(state_, node)) continue;
    transaction.rollback(mark);
    going.push_back(record);
  }
  rollback(start);
  return fits ? std::optional{std::move(going)} : std::nullopt;
}

std::vector<std::string> NodeSearch::reasons_left_on(NodeId node, const Diagnosis& now) {
  Pods candidates;
  std::ranges::copy_if(state_.nodes().records_on(node), std::back_inserter(candidates),
                       [&](const PodRecord* record) { return victims_.least_cost_with(*record).has_value(); });
  if (candidates.empty()) return {};
  if (is_plain(candidates)) {
    auto refusal = now.refusal_of(node);
    if (refusal.plugin != PluginId::node_resources_fit) return std::move(refusal.reasons);
    std::vector<std::string> reasons;
    const auto room = room_without(candidates, node);
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      if (room[i] < 0) reasons.push_back(shortage_of(needs_[i].resource));
    }
    return reasons.empty() ? others_.refusal_of(node).reasons : reasons;
  }
  const auto start = victims_.transaction().mark();
  for (const auto* record : candidates) victims_.transaction().remove(*record);
  Diagnosis left;
  FilterResult result{state_.nodes().only(node), &left.rejections};
  profile_.filter(state_, result);
  rollback(start);
  return left.refusal_of(node).reasons;
}

/// Whether the pods matter only for the resources that they take, so that no filter need run again.
bool NodeSearch::is_plain(const Pods& pods) const {
  return !victims_.source().quota &&
         std::ranges::none_of(pods, [&](const PodRecord* record) { return profile_.minds(state_, *record->pod); });
}

std::vector<Int128> NodeSearch::room_without(const Pods& pods, NodeId node) const {
  std::vector<Int128> room;
  room.reserve(needs_.size());
  for (const auto& need : needs_) {
    auto& spare = room.emplace_back(spare_room(state_, need, node));
    for (const auto* record : pods) spare += amount_of(*record->pod, need.resource);
  }
  return room;
}

void NodeSearch::rollback(Transaction::Mark mark) {
  victims_.transaction().rollback(mark);
  // Removing a resource's last user drops its column, and putting it back makes another.
  for (auto& need : needs_) need.column = state_.nodes().resources().column(need.resource);
}

}  // namespace troupe

#include "core/planning/node_search.hpp"

#include "core/placement/quota_admission.hpp"
#include "core/placement/room.hpp"

namespace troupe {

NodeSearch::NodeSearch(const Profile& profile, const CycleState& state, VictimSet& victims)
    : profile_{profile},
      state_{state.without_extenders()},
      victims_{victims},
      yields_to_all_{yields_to_all_nominees(state)} {
  ScanPlan plan;
  FilterResult result{state.nodes().all(), &others_.rejections};
  profile.filter(state_, result, &plan);
  others_.feasible = result.remaining();
  needs_ = std::move(plan.fit);
  if (has_claims(state.pod)) claims_.emplace(state_);
  for (const auto& need : needs_) need_ids_.push_back(state.ledger.queues().tree().names().id_of(need.resource));
  const auto* quota = victims.source().quota;
  if (auto over = quota ? check_quota(state_, *quota) : std::nullopt) quota_excess_ = std::move(over->excess);
}

/// The highest rank stands for none. A gang that a class once named may be gone, so such a class is not asked about.
std::vector<VictimRank> NodeSearch::class_ranks() {
  const auto& classes = victims_.summaries().classes();
  std::vector ranks(classes.size(), std::numeric_limits<VictimRank>::max());
  for (std::size_t id = 0; id < ranks.size(); ++id) {
    if (!classes[id].releasable) ranks[id] = victims_.rank_of(id).value_or(ranks[id]);
  }
  return ranks;
}

void NodeSearch::carry_over(Order& order) {
  const auto& nodes = state_.nodes();
  std::vector<std::int64_t> basis{static_cast<std::int64_t>(victims_.summaries().generation()),
                                  victims_.source().as_kube_scheduler ? 1 : 0,
                                  yields_to_all_ ? static_cast<std::int64_t>(state_.yields) : -1};
  for (std::size_t i = 0; i < needs_.size(); ++i)
    basis.insert(basis.end(), {static_cast<std::int64_t>(need_ids_[i]), needs_[i].ask});

  bool holds = order.basis == basis && order.devices == state_.pod.demand->devices &&
               order.versions.size() == nodes.row_count() && order.heap.size() < 4 * nodes.count() &&
               !state_.ledger.queues().has_releasable_gangs();
  const auto ranks = holds ? class_ranks() : order.ranks;
  // A rank that has got worse leaves bounds that are too low. Those of a few are cheaper to renew as they come up.
  constexpr std::size_t few = 16;
  std::size_t worse = 0;
  for (std::size_t id = 0; id < order.ranks.size(); ++id) {
    holds = holds && ranks[id] >= order.ranks[id];
    worse += ranks[id] > order.ranks[id] ? 1 : 0;
  }
  if (!holds || worse * few > ranks.size()) order = {.basis = std::move(basis), .devices = state_.pod.demand->devices};
  ++order.round;
  order.changed.insert(order.searched.begin(), order.searched.end());
  order.searched.clear();
  for (NodeId node = 0; node < order.versions.size(); ++node) {
    if (std::exchange(order.versions[node], nodes.version(node)) != nodes.version(node)) order.changed.insert(node);
  }
}

/// For an item of an earlier round. False if a newer one stands for its node, or the node has no victims any more.
bool NodeSearch::renew(Order::Item& item, const Order& order) {
  const bool is_current = !item.has_seen_pods && item.version == order.versions[item.node];
  const auto bound = is_current ? bound_by_summary(item.node) : std::nullopt;
  item.round = order.round;
  item.bound = bound.value_or(item.bound);
  return bound.has_value();
}

void NodeSearch::update(Order& order, const NodeSet& nodes) {
  const auto add = [&](NodeId node) {
    const auto bound = bound_by_summary(node);
    if (bound) order.heap.push_back({*bound, node, false, order.round, state_.nodes().version(node)});
    return bound.has_value();
  };
  if (order.nodes != nodes || order.quota_excess != quota_excess_) {
    order = {.nodes = nodes,
             .quota_excess = quota_excess_,
             .round = order.round,
             .basis = std::move(order.basis),
             .devices = order.devices};
    for (NodeId node = 0; node < state_.nodes().row_count(); ++node)
      order.versions.push_back(state_.nodes().version(node));
    order.heap.reserve(nodes.count());
    nodes.for_each(add);
    std::ranges::make_heap(order.heap, std::greater{});
  }
  for (const auto node : std::exchange(order.changed, {})) {
    if (nodes.contains(node) && add(node)) std::ranges::push_heap(order.heap, std::greater{});
  }
  if (order.round > 0) order.ranks = class_ranks();
}

std::vector<NodeVictims> NodeSearch::cheapest(const NodeSet& nodes, std::size_t most, Order& order) {
  update(order, nodes);
  auto& heap = order.heap;
  absl::flat_hash_map<NodeId, std::optional<NodeVictims>> searched;
  std::vector<NodeVictims> found;
  while (!heap.empty() && found.size() < most) {
    std::ranges::pop_heap(heap, std::greater{});
    auto item = heap.back();
    heap.pop_back();
    const auto is_put_back = [&](const VictimCost& closer) {
      item.bound = std::max(item.bound, closer);
      if (heap.empty() || !(item > heap.front())) return false;
      heap.push_back(item);
      std::ranges::push_heap(heap, std::greater{});
      return true;
    };
    if (item.round != order.round && (!renew(item, order) || is_put_back(item.bound))) continue;
    order.searched.push_back(item.node);
    if (!std::exchange(item.has_seen_pods, true) && item.bound.pods > 0) {
      if (const auto closer = bound_by_pods(item.node); !closer || is_put_back(*closer)) continue;
    }
    const auto [entry, is_new] = searched.try_emplace(item.node);
    auto& victims = entry->second;
    if (is_new) victims = on(item.node);
    if (victims && !is_put_back(victims->cost)) found.push_back(std::move(*victims));
  }
  return found;
}

NodeSearch::Shortage NodeSearch::shortage_on(NodeId node, const Resources& leaving) const {
  Shortage shortage;
  for (std::size_t i = 0; i < needs_.size(); ++i) {
    const auto& need = needs_[i];
    const auto short_by = (yields_to_all_ ? short_with_nominees(state_, need, node)
                                          : Int128{need.ask} + need.column.used[node] - need.column.allocatable[node]) -
                          leaving[need_ids_[i]];
    if (short_by > 0) shortage.emplace_back(need_ids_[i], short_by);
  }
  for (ResourceId id = 0; id < quota_excess_.size(); ++id) {
    if (quota_excess_[id] > 0) shortage.emplace_back(id, quota_excess_[id]);
  }
  return shortage;
}

/// Nothing if not even all that may be evicted would free enough.
std::optional<VictimCost> NodeSearch::bound_by_summary(NodeId node) {
  const auto& summary = victims_.summary_of(node);
  const auto shortage = shortage_on(node, summary.leaving);
  const auto devices = claims_ ? claims_->lacking_on(node) - summary.leaving_devices : 0;
  if (shortage.empty() && devices <= 0 && summary.leaving[pod_slots] > 0) return VictimCost{};
  absl::InlinedVector<const NodeSummaries::Part*, 16> parts;
  VictimCost cost;
  for (const auto& part : summary.parts) {
    const auto rank = victims_.rank_of(part.class_id);
    if (!rank) continue;
    auto own = part.least;
    own.rank = *rank;
    if (parts.empty() || own < cost) cost = own;
    parts.push_back(&part);
  }
  if (parts.empty()) return std::nullopt;

  const auto most_devices = std::ranges::max(parts, {}, &NodeSummaries::Part::most_devices)->most_devices;
  if (devices > 0 && most_devices == 0) return std::nullopt;
  std::int64_t pods = devices > 0 ? ((devices - 1) / most_devices) + 1 : 1;
  for (const auto& [id, short_by] : shortage) {
    Int128 sum = 0;
    Int128 largest = 0;
    for (const auto* part : parts) {
      sum += part->sum[id];
      largest = std::max(largest, part->largest[id]);
    }
    if (short_by > sum) return std::nullopt;
    if (short_by > largest) pods = std::max(pods, ((saturated(short_by) - 1) / saturated(largest)) + 1);
  }
  if (parts.size() == 1) {
    const auto& part = *parts.front();
    cost.age = part.ages[std::min<std::size_t>(pods, part.ages.size()) - 1];
    // Terminating pods free nothing more of a quota.
    if (quota_excess_ != Resources{}) cost.age = std::max(cost.age, part.least_staying_age);
  } else if (pods > 1) {
    for (const auto* part : parts) {
      cost.size = std::min(cost.size, part->least.size);
      cost.priority_sum = std::min(cost.priority_sum, part->least.priority_sum);
      cost.age = std::min(cost.age, part->least.age);
    }
  }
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
    if (record->is_leaving) leaving.push_back(record);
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
  return !victims_.source().quota && !claims_ &&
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
  for (auto& need : needs_) need.column = state_.nodes().resources().fit_column(need.resource);
}

}  // namespace troupe

#include "core/planning/victim_search.hpp"

#include "core/placement/quota_admission.hpp"
#include "core/placement/room.hpp"

namespace troupe {
namespace {

constexpr std::int64_t priority_offset = std::int64_t{1} << 31U;

/// Moves the pods that would break a budget to the front, keeping the order otherwise, and returns their number.
std::size_t put_over_budget_first(std::vector<const Pod*>& pods, const ObjectStore& store) {
  std::map<const DisruptionBudget*, std::int64_t> drawn;
  std::size_t over = 0;
  for (auto pod = pods.begin(); pod != pods.end(); ++pod) {
    bool breaks = false;
    for (const auto* budget : store.budgets_of(**pod)) breaks |= ++drawn[budget] > budget->allowed;
    if (breaks) std::rotate(pods.begin() + over++, pod, pod + 1);
  }
  return over;
}

}  // namespace

Victims::Cost Victims::cost() const {
  std::int64_t sum = 0;
  for (const auto* pod : pods) sum += pod->priority + priority_offset;
  return {over_budget, pods.front()->priority, sum, pods.size(), -pods.front()->started.time_since_epoch()};
}

bool is_more_important(const Pod* a, const Pod* b) {
  return std::tie(b->priority, a->started, a->created, a->uid) < std::tie(a->priority, b->started, b->created, b->uid);
}

bool take_gangs_whole(Victims& victims, const Ledger& ledger, const Pod& preemptor, const QuotaNode* quota) {
  auto& pods = victims.pods;
  std::map<const Gang*, Shortfall> gangs;
  for (const auto* pod : pods) {
    const auto* gang =
        pod->membership->names_a_group() && !pod->terminating ? ledger.find_pod(pod->uid)->gang : nullptr;
    if (gang) gangs.try_emplace(gang, gang->shortfall()).first->second.count(*pod, -1);
  }
  const absl::flat_hash_set<const Pod*> chosen{pods.begin(), gangs.empty() ? pods.begin() : pods.end()};
  for (const auto& [gang, lacking] : gangs) {
    if (lacking.size() == 0) continue;
    for (const auto* member : gang->placed) {
      if (chosen.contains(member)) continue;
      if (member->priority >= preemptor.priority || !ledger.queues().may_evict(*member) ||
          (quota && !is_candidate_in(*quota, ledger, *member)))
        return false;
      pods.push_back(member);
    }
  }
  std::ranges::sort(pods, is_more_important);
  return true;
}

VictimSearch::VictimSearch(Ledger& ledger, const Profile& profile, const CycleState& state, const QuotaNode* quota)
    : ledger_{ledger}, profile_{profile}, state_{state.without_extenders()}, quota_{quota} {
  ScanPlan plan;
  FilterResult result{ledger.nodes().all(), &others_.rejections};
  profile.filter(state_, result, &plan);
  others_.feasible = result.remaining();
  needs_ = std::move(plan.fit);
}

std::optional<Victims> VictimSearch::on(NodeId node) {
  auto order = lower_pods_on(node);
  if (order.empty()) return std::nullopt;
  std::ranges::sort(order, is_more_important);
  const auto over_budget = put_over_budget_first(order, ledger_.store());
  const auto spared = is_plain(order) ? spare_by_arithmetic(order, node) : spare_by_transaction(order, node);
  Victims victims{node};
  for (std::size_t i = 0; i < spared.size(); ++i) {
    if (spared[i]) continue;
    victims.pods.push_back(order[i]);
    victims.over_budget += i < over_budget ? 1 : 0;
  }
  if (victims.pods.empty() || !take_gangs_whole(victims, ledger_, state_.pod, quota_)) return std::nullopt;
  return victims;
}

std::optional<Victims::Cost> VictimSearch::least_cost_on(NodeId node) const {
  const Pod* least = nullptr;
  for (const auto* pod : ledger_.nodes().pods_on(node)) {
    if ((!least || std::tie(pod->priority, least->started) < std::tie(least->priority, pod->started)) &&
        is_candidate(*pod))
      least = pod;
  }
  if (!least) return std::nullopt;
  return Victims::Cost{0, least->priority, least->priority + priority_offset, 1, -least->started.time_since_epoch()};
}

std::vector<std::string> VictimSearch::reasons_left_on(NodeId node, const Diagnosis& now) {
  const auto lower = lower_pods_on(node);
  if (lower.empty()) return {};
  if (is_plain(lower)) {
    auto refusal = now.refusal_of(node);
    if (refusal.plugin != PluginId::node_resources_fit) return std::move(refusal.reasons);
    std::vector<std::string> reasons;
    const auto room = room_without(lower, node);
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      if (room[i] < 0) reasons.push_back(shortage_of(needs_[i].resource));
    }
    return reasons.empty() ? others_.refusal_of(node).reasons : reasons;
  }
  Diagnosis left;
  {
    Ledger::Transaction transaction{ledger_};
    for (const auto* pod : lower) transaction.remove(*pod);
    FilterResult result{ledger_.nodes().only(node), &left.rejections};
    profile_.filter(state_, result);
  }
  refresh_columns();
  return left.refusal_of(node).reasons;
}

bool VictimSearch::is_candidate(const Pod& pod) const {
  return pod.priority < state_.pod.priority && (!quota_ || is_candidate_in(*quota_, ledger_, pod));
}

std::vector<const Pod*> VictimSearch::lower_pods_on(NodeId node) const {
  std::vector<const Pod*> lower;
  lower.reserve(ledger_.nodes().pods_on(node).size());
  std::ranges::copy_if(ledger_.nodes().pods_on(node), std::back_inserter(lower),
                       [&](const Pod* pod) { return is_candidate(*pod); });
  return lower;
}

/// Whether the pods matter only for the resources that they take, so that no filter need run again.
bool VictimSearch::is_plain(std::span<const Pod* const> lower) const {
  return !quota_ && std::ranges::none_of(lower, [&](const Pod* pod) { return profile_.minds(state_, *pod); });
}

std::vector<Int128> VictimSearch::room_without(std::span<const Pod* const> pods, NodeId node) const {
  std::vector<Int128> room;
  room.reserve(needs_.size());
  for (const auto& need : needs_) {
    auto& spare = room.emplace_back(spare_room(state_, need, node));
    for (const auto* pod : pods) spare += amount_of(*pod, need.resource);
  }
  return room;
}

// Both return, for each pod in turn, whether it can stay, or nothing if the pod does not fit even with all gone.

std::vector<bool> VictimSearch::spare_by_arithmetic(std::span<const Pod* const> order, NodeId node) const {
  if (!others_.feasible.contains(node)) return {};
  auto room = room_without(order, node);
  if (std::ranges::any_of(room, [](Int128 spare) { return spare < 0; })) return {};
  std::vector<bool> spared;
  for (const auto* pod : order) {
    bool stays = true;
    for (std::size_t i = 0; i < room.size() && stays; ++i) stays = amount_of(*pod, needs_[i].resource) <= room[i];
    for (std::size_t i = 0; i < room.size() && stays; ++i) room[i] -= amount_of(*pod, needs_[i].resource);
    spared.push_back(stays);
  }
  return spared;
}

std::vector<bool> VictimSearch::spare_by_transaction(std::span<const Pod* const> order, NodeId node) {
  std::vector<bool> spared;
  {
    Ledger::Transaction transaction{ledger_};
    for (const auto* pod : order) transaction.remove(*pod);
    for (const auto* pod : profile_.admits(state_, node) ? order : order.first(0)) {
      transaction.put_back(*pod, node);
      spared.push_back(profile_.admits(state_, node));
      if (!spared.back()) transaction.rollback(transaction.size() - 1);
    }
  }
  refresh_columns();
  return spared;
}

/// A transaction may have dropped a column and made it anew.
void VictimSearch::refresh_columns() {
  for (auto& need : needs_) need.column = ledger_.nodes().resources().column(need.resource);
}

}  // namespace troupe

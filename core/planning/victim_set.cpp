#include "core/planning/victim_set.hpp"

#include <ranges>

namespace troupe {
namespace {

/// Makes every priority positive, so that more victims never sum to less.
constexpr std::int64_t priority_offset = std::int64_t{1} << 31U;

}  // namespace

VictimScale::VictimScale(const Ledger& ledger, bool as_kube_scheduler)
    : tree_{ledger.queues().tree()}, as_kube_scheduler_{as_kube_scheduler} {
  for (ResourceId id = pod_slots + 1; id < tree_.allocatable().size() && !as_kube_scheduler; ++id) {
    if (tree_.allocatable()[id] > 0) units_.at(id) = (Int128{1} << 80U) / tree_.allocatable()[id];
  }
}

Int128 VictimScale::size_of(const Resources& resources) const {
  Int128 size = 0;
  for (ResourceId id = 0; id < units_.size(); ++id)
    size += std::min(resources[id], tree_.allocatable()[id]) * units_[id];
  return size;
}

VictimCost VictimScale::cost_of(const PodRecord& record) const {
  const auto& pod = *record.pod;
  VictimCost cost{.priority = Workload{record}.priority(),
                  .priority_sum = pod.priority + priority_offset,
                  .pods = 1,
                  .age = -pod.started.time_since_epoch().count()};
  if (as_kube_scheduler_) return cost;
  cost.ends_workload = !record.gang || record.gang->members <= record.gang->spec.root.min;
  cost.size = size_of(tree_.names().resources_of(pod));
  // Pods that have not started are younger than all that have, and among themselves go by creation.
  if (pod.started == WallTime::max()) cost.age = (cost.age / 2) - pod.created.time_since_epoch().count();
  return cost;
}

VictimCost VictimScale::least_cost_with(const PodRecord& record) const {
  auto cost = cost_of(record);
  const auto* gang = record.is_placed() ? record.gang : nullptr;
  if (!gang || std::ssize(gang->placed) + gang->succeeded > gang->spec.root.min) return cost;
  cost.ends_workload = !as_kube_scheduler_;
  cost.size = size_of(gang->placed_resources);
  cost.pods = std::ssize(gang->placed);
  cost.priority_sum = cost.pods * (gang->member_priorities.begin()->first + priority_offset);
  return cost;
}

std::optional<VictimCost> VictimSet::least_cost_with(const PodRecord& record) const {
  const auto rank = source_.rank_of(record);
  if (!rank || !may_evict(record) || (record.pod->terminating && !source_.as_kube_scheduler)) return std::nullopt;
  auto cost = scale_.least_cost_with(record);
  cost.rank = *rank;
  return cost;
}

std::vector<bool> VictimSet::over_budget(std::span<const PodRecord* const> pods) const {
  std::vector<bool> breaks(pods.size());
  absl::flat_hash_map<const DisruptionBudget*, std::int64_t> drawn;
  for (std::size_t i = 0; i < pods.size() && source_.weighs_budgets; ++i) {
    for (const auto* budget : ledger_.store().budgets_of(*pods[i]->pod)) {
      const auto before = drawn_.find(budget);
      if (++drawn[budget] + (before == drawn_.end() ? 0 : before->second) > budget->allowed) breaks[i] = true;
    }
  }
  return breaks;
}

const std::optional<VictimGroup>& VictimSet::whole(const Gang& gang) {
  const auto [entry, is_new] = gangs_.try_emplace(&gang);
  // Members may have been removed or put back since.
  if (!is_new && (!entry->second || entry->second->pods.size() == gang.placed.size())) return entry->second;
  entry->second.reset();
  std::vector members(gang.placed.begin(), gang.placed.end());
  std::ranges::sort(members, MemberOrder{}, [](const PodRecord* each) { return each->pod.get(); });
  VictimGroup group{.is_whole_gang = true, .cost = {.ends_workload = !source_.as_kube_scheduler}};
  for (const auto* member : members) {
    const auto rank = source_.rank_of(*member);
    if (!rank || !may_evict(*member)) return entry->second;
    group.pods.emplace_back(member, *member->row);
    group.cost.add(scale_.cost_of(*member));
    group.cost.rank = *rank;
  }
  group.cost.over_budget = static_cast<std::int32_t>(std::ranges::count(over_budget(members), true));
  return entry->second = std::move(group);
}

const PodRecord* VictimSet::group(std::span<const PodRecord* const> pods, VictimGroups& groups) {
  groups.clear();
  absl::flat_hash_map<const Gang*, Shortfall> lacking;
  for (const auto* record : pods) {
    if (record->gang && record->is_placed())
      lacking.try_emplace(record->gang, record->gang->shortfall()).first->second.count(*record->pod, -1);
  }
  const auto breaks = over_budget(pods);
  absl::flat_hash_set<const Gang*> going;
  for (std::size_t i = 0; i < pods.size(); ++i) {
    const auto& record = *pods[i];
    if (!least_cost_with(record)) return &record;
    if (!record.gang || !record.is_placed() || lacking[record.gang].size() == 0) {
      auto& cost = groups.emplace_back(VictimGroup{{{&record, *record.row}}, false, scale_.cost_of(record)}).cost;
      cost.over_budget = breaks[i] ? 1 : 0;
      cost.rank = *source_.rank_of(record);
    } else if (going.insert(record.gang).second) {
      const auto& all = whole(*record.gang);
      was_limited_ |= !all && record.gang->shortfall().members < 0;
      if (!all) return &record;
      groups.push_back(*all);
    }
  }
  const auto* refused = source_.refusal(groups);
  if (!refused) return nullptr;
  was_limited_ = true;
  return refused->is_whole_gang ? *std::ranges::find(pods, refused->first().gang, &PodRecord::gang) : &refused->first();
}

void VictimSet::draw_on_budgets(const VictimGroup& group) {
  for (const auto& [record, row] : group.pods) {
    for (const auto* budget : ledger_.store().budgets_of(*record->pod)) ++drawn_[budget];
  }
}

void VictimSet::take(VictimGroup group) {
  draw_on_budgets(group);

  remove_groups(transaction_, {&group, 1});
  taken.push_back(std::move(group));
}

std::optional<VictimGroup> VictimSet::next() {
  if (!candidates_) {
    candidates_.emplace();
    ledger_.for_each_pod([&](const PodRecord& record) {
      if (const auto cost = record.is_placed() ? least_cost_with(record) : std::nullopt)
        candidates_->emplace_back(*cost, &record);
    });
    std::ranges::make_heap(*candidates_, is_dearer);
  }
  for (VictimGroups groups; !candidates_->empty(); candidates_->pop_back()) {
    std::ranges::pop_heap(*candidates_, is_dearer);
    const auto [cost, record] = candidates_->back();
    if (!record->row) continue;
    if (group({&record, 1}, groups)) continue;
    if (groups.front().cost <= cost) {
      candidates_->pop_back();
      // Otherwise each of the gang's other members would bring it up again.
      if (groups.front().is_whole_gang) gangs_[record->gang].reset();
      return std::move(groups.front());
    }
    // It has become dearer since it was put in the heap.
    candidates_->back().first = groups.front().cost;
    std::ranges::push_heap(*candidates_, is_dearer);
    candidates_->emplace_back();
  }
  return std::nullopt;
}

void remove_groups(Transaction& transaction, std::span<const VictimGroup> groups) {
  for (const auto& group : groups) {
    for (const auto& [record, row] : group.pods) transaction.remove(*record);
  }
}

VictimGroups spare_groups(Transaction& transaction, VictimGroups groups,
                          const std::function<bool(const VictimGroup&)>& holds) {
  std::vector<VictimGroup*> order;
  order.reserve(groups.size());
  for (auto& group : groups) order.push_back(&group);
  // A spare member cannot stay behind if the rest of its gang goes, so whole gangs are settled first.
  std::ranges::sort(order, [](const VictimGroup* a, const VictimGroup* b) {
    return a->is_whole_gang != b->is_whole_gang ? a->is_whole_gang
                                                : is_dearer({a->cost, &a->first()}, {b->cost, &b->first()});
  });
  for (auto* group : order) {
    const auto mark = transaction.mark();
    for (const auto& [record, row] : group->pods) transaction.put_back(*record, row);
    if ((group->is_whole_gang || !Workload{group->first()}.is_broken()) && holds(*group)) {
      group->pods.clear();
    } else {
      transaction.rollback(mark);
    }
  }
  std::erase_if(groups, [](const VictimGroup& group) { return group.pods.empty(); });
  return groups;
}

std::optional<VictimGroups> shortest_run(Transaction& transaction,
                                         const std::function<std::optional<VictimGroup>()>& next,
                                         const std::function<bool()>& fits) {
  VictimGroups groups;
  std::vector<Transaction::Mark> marks;
  const auto remove_first = [&](std::size_t count) {
    if (count < marks.size()) transaction.rollback(marks[count]);
    marks.resize(std::min(count, marks.size()));
    while (marks.size() < count) {
      marks.push_back(transaction.mark());
      remove_groups(transaction, {&groups[marks.size() - 1], 1});
    }
  };
  std::size_t least = 0;
  while (!fits()) {
    least = groups.size() + 1;
    for (const auto wanted = std::max<std::size_t>(1, 2 * groups.size()); groups.size() < wanted;
         remove_first(groups.size())) {
      auto group = next();
      if (!group) break;
      groups.push_back(std::move(*group));
    }
    if (groups.size() < least) return std::nullopt;
  }
  auto enough = groups.size();
  while (least < enough) {
    const auto middle = std::midpoint(least, enough);
    remove_first(middle);
    if (fits()) {
      enough = middle;
    } else {
      least = middle + 1;
    }
  }
  remove_first(enough);
  groups.resize(enough);
  return groups;
}

VictimGroups plan_revocation(Ledger& ledger, const QuotaNode& quota) {
  std::vector<std::pair<const QuotaResource*, Int128>> runtimes;
  runtimes.reserve(quota.dimensions.size());
  for (const auto& dimension : quota.dimensions) runtimes.emplace_back(&dimension, dimension.runtime());
  const auto is_within = [&] {
    return std::ranges::all_of(runtimes, [](const auto& each) { return each.first->used.all <= each.second; });
  };
  Transaction transaction{ledger};
  for (const auto* record : std::vector(ledger.leaving().begin(), ledger.leaving().end())) {
    if (ledger.quotas().home_of(*record->pod) == &quota) transaction.remove(*record);
  }
  const auto source = revocation_source(ledger, quota);
  VictimSet victims{ledger, transaction, *source};
  while (!is_within()) {
    auto group = victims.next();
    if (!group) return std::move(victims.taken);
    victims.take(std::move(*group));
  }
  return spare_groups(transaction, std::move(victims.taken), [&](const VictimGroup&) { return is_within(); });
}

}  // namespace troupe

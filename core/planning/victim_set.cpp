#include "core/planning/victim_set.hpp"

#include <ranges>

namespace troupe {

namespace {

struct GangLoss {
  absl::InlinedVector<const PodRecord*, 4> victims;
  /// Those that go with them. Nothing if the whole gang does.
  std::optional<std::vector<const Part*>> parts;
};

absl::flat_hash_map<const Gang*, GangLoss> losses_from(std::span<const PodRecord* const> pods) {
  absl::flat_hash_map<const Gang*, GangLoss> losses;
  for (const auto* record : pods) {
    if (record->gang && record->is_placed()) losses[record->gang].victims.push_back(record);
  }
  for (auto& [gang, loss] : losses) loss.parts = gang->parts_going_with(loss.victims);
  return losses;
}

const Part* part_going(const PodRecord& record, std::span<const Part* const> going) {
  const auto has_it = [&](const Part* part) { return record.gang->parts->part_of(*record.pod).is_within(*part); };
  const auto found = std::ranges::find_if(going, has_it);
  return found == going.end() ? nullptr : *found;
}

}  // namespace

std::optional<VictimRank> VictimSet::rank_of(const PodRecord& record) const {
  if ((record.pod->terminating && !source_.as_kube_scheduler) || (record.gang && record.gang == source_.own_gang) ||
      !ledger_.may_evict(record))
    return std::nullopt;
  return source_.rank_of(VictimClass::of(ledger_, record));
}

std::optional<VictimCost> VictimSet::least_cost_with(const PodRecord& record) const {
  const auto rank = rank_of(record);
  if (!rank) return std::nullopt;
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

std::optional<VictimGroup> VictimSet::together(std::span<const PodRecord* const> members) const {
  VictimGroup group;
  for (const auto* member : members) {
    const auto rank = rank_of(*member);
    if (!rank) return std::nullopt;
    group.pods.emplace_back(member, *member->row);
    group.cost.add(scale_.cost_of(*member));
    group.cost.rank = *rank;
  }
  group.cost.over_budget = static_cast<std::int32_t>(std::ranges::count(over_budget(members), true));
  return group;
}

const std::optional<VictimGroup>& VictimSet::whole(const Gang& gang) {
  const auto [entry, is_new] = gangs_.try_emplace(&gang);
  // Members may have been removed or put back since.
  const auto is_placed = [](const auto& each) { return each.first->is_placed(); };
  if (!is_new && (!entry->second || (entry->second->pods.size() == gang.placed.size() &&
                                     std::ranges::all_of(entry->second->pods, is_placed))))
    return entry->second;
  auto& group = entry->second = together(gang.placed_in_order());
  if (group) {
    group->is_whole_gang = true;
    group->cost.ends_workload |= !source_.as_kube_scheduler;
  }
  return group;
}

const PodRecord* VictimSet::group(std::span<const PodRecord* const> pods, VictimGroups& groups) {
  groups.clear();
  const auto losses = losses_from(pods);
  const auto breaks = over_budget(pods);
  // Gangs and parts.
  absl::flat_hash_set<const void*> going;
  for (std::size_t i = 0; i < pods.size(); ++i) {
    const auto& record = *pods[i];
    const auto rank = rank_of(record);
    if (!rank) return &record;
    const auto* parts = record.gang && record.is_placed() ? &losses.at(record.gang).parts : nullptr;
    if (const auto* part = parts && *parts ? part_going(record, **parts) : nullptr) {
      if (!going.insert(part).second) continue;
      auto all = together(part->placed());
      if (!all) return &record;
      groups.push_back(std::move(*all));
    } else if (!parts || *parts) {
      auto& cost = groups.emplace_back(VictimGroup{{{&record, *record.row}}, false, scale_.cost_of(record)}).cost;
      cost.over_budget = breaks[i] ? 1 : 0;
      cost.rank = *rank;
    } else if (going.insert(record.gang).second) {
      const auto& all = whole(*record.gang);
      was_limited_ |= !all && record.gang->members > record.gang->spec.root.min;
      if (!all) return &record;
      groups.push_back(*all);
    }
  }
  const auto* refused = source_.refusal(groups);
  if (!refused) return nullptr;
  was_limited_ = true;
  return *std::ranges::find_first_of(pods, refused->pods, {}, {}, [](const auto& each) { return each.first; });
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

void VictimSet::list_nodes() {
  candidates_.emplace();
  for (NodeId node = 0; node < ledger_.nodes().row_count(); ++node) {
    std::optional<VictimCost> least;
    for (const auto& part : summary_of(node).parts) {
      const auto rank = rank_of(part.class_id);
      auto cost = part.least;
      cost.rank = rank.value_or(0);
      if (rank && (!least || cost < *least)) least = cost;
    }
    if (least) push({*least, nullptr, node});
  }
}

namespace {

/// A node comes before the pods that cost the same, since it may hold one that goes before them.
constexpr auto goes_later = [](const auto& a, const auto& b) {
  if (a.record && b.record) return is_dearer({a.cost, a.record}, {b.cost, b.record});
  return std::pair{a.cost, a.record != nullptr} > std::pair{b.cost, b.record != nullptr};
};

}  // namespace

void VictimSet::push(const Candidate& candidate) {
  candidates_->push_back(candidate);
  std::ranges::push_heap(*candidates_, goes_later);
}

VictimSet::Candidate VictimSet::pop() {
  std::ranges::pop_heap(*candidates_, goes_later);
  const auto candidate = candidates_->back();
  candidates_->pop_back();
  return candidate;
}

std::optional<VictimGroup> VictimSet::next() {
  if (!candidates_) list_nodes();
  for (VictimGroups groups; !candidates_->empty();) {
    const auto [cost, record, node] = pop();
    for (const auto* each : record ? std::span<const PodRecord* const>{} : ledger_.nodes().records_on(node)) {
      if (const auto own = each->is_placed() ? least_cost_with(*each) : std::nullopt) push({*own, each, node});
    }
    if (!record || !record->row || group({&record, 1}, groups)) continue;
    if (groups.front().cost <= cost) {
      // Otherwise each of the gang's other members would bring it up again.
      if (groups.front().is_whole_gang) gangs_[record->gang].reset();
      const bool is_part = !groups.front().is_whole_gang && groups.front().pods.size() > 1;
      if (is_part && !parts_given_.insert(&groups.front().first()).second) continue;
      return std::move(groups.front());
    }
    // It has become dearer since it was put in the heap.
    push({groups.front().cost, record, node});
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
  // A spare member cannot stay behind if the rest of its gang or part goes, so those are settled first.
  const auto breadth = [](const VictimGroup* group) {
    return std::pair{group->is_whole_gang, group->pods.size() > 1 && !group->is_whole_gang};
  };
  std::ranges::sort(order, [&](const VictimGroup* a, const VictimGroup* b) {
    return breadth(a) != breadth(b) ? breadth(a) > breadth(b)
                                    : is_dearer({a->cost, &a->first()}, {b->cost, &b->first()});
  });
  for (auto* group : order) {
    const auto mark = transaction.mark();
    for (const auto& [record, row] : group->pods) transaction.put_back(*record, row);
    const auto* gang = group->is_whole_gang || !group->first().is_placed() ? nullptr : group->first().gang;
    if ((!gang || gang->has_minimum_for(*group->first().pod)) && holds(*group)) {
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
  const auto source = revocation_source(quota);
  NodeSummaries summaries{ledger};
  summaries.refresh();
  VictimSet victims{ledger, transaction, *source, summaries};
  while (!is_within()) {
    auto group = victims.next();
    if (!group) return std::move(victims.taken);
    victims.take(std::move(*group));
  }
  return spare_groups(transaction, std::move(victims.taken), [&](const VictimGroup&) { return is_within(); });
}

}  // namespace troupe

#include "core/ledger/usable_nodes.hpp"

namespace troupe {
namespace {

std::vector<Taint> hard_taints_of(const Node* node) {
  std::vector<Taint> taints;
  if (!node) return taints;
  std::ranges::copy_if(node->taints, std::back_inserter(taints), &Taint::is_hard);
  if (node->unschedulable) taints.push_back(cordon_taint());
  std::ranges::sort(taints);
  return taints;
}

bool tolerates_all(const Constraints& constraints, const std::vector<Taint>& taints) {
  return std::ranges::all_of(taints, [&](const Taint& taint) { return tolerated(taint, constraints.tolerations); });
}

}  // namespace

void UsableNodes::replace(NodeId row, const Node* before, const Node* after, std::span<const PodRecord* const> pods) {
  const auto old_taints = hard_taints_of(before);
  const auto taints = hard_taints_of(after);
  if (before && after && before->allocatable == after->allocatable && old_taints == taints) return;
  Resources placed;
  for (const auto* record : pods) {
    if (!record->pod->terminating) placed.add(tree_.names().resources_of(*record));
  }
  const auto count = [&](const Node* node, int change) {
    auto* group = group_of(row);
    const auto allocatable = node ? tree_.names().resources_of(node->allocatable) : Resources{};
    tree_.add_allocatable(allocatable, change);
    add_idle(group, allocatable, change);
    add_idle(group, placed, -change);
    return group && group != &gone_ && (group->nodes += change) == 0;
  };
  if (count(before, -1)) groups_.erase(old_taints);
  if (row >= by_row_.size()) by_row_.resize(row + 1, &gone_);
  by_row_[row] = after ? group_for(taints) : &gone_;
  count(after, +1);
}

void UsableNodes::count_placed(const PodRecord& record, int change) {
  if (auto* group = group_of(*record.row); group && !record.pod->terminating)
    add_idle(group, tree_.names().resources_of(record), -change);
}

void UsableNodes::count_tolerations(const Pod& pod, int change) {
  if (pod.constraints->tolerations.empty()) return;
  auto& tolerator = tolerators_.try_emplace(pod.constraints.get(), Tolerator{pod.constraints}).first->second;
  tolerator.pods += change;
  if ((tolerator.pods > 0) != tolerator.is_counted) unreviewed_.insert(pod.constraints.get());
}

bool UsableNodes::review() {
  if (unreviewed_.empty()) return false;
  bool has_changed = false;
  for (const auto* constraints : std::exchange(unreviewed_, {})) {
    auto& tolerator = tolerators_.at(constraints);
    const int change = (tolerator.pods > 0 ? 1 : 0) - (std::exchange(tolerator.is_counted, tolerator.pods > 0) ? 1 : 0);
    for (auto& [taints, group] : groups_) {
      if (change == 0 || !tolerates_all(*constraints, taints)) continue;
      group.tolerators += change;
      if (group.tolerators != (change > 0 ? 1 : 0)) continue;
      tree_.add_to_total(group.idle, change);
      has_changed = true;
    }
    if (tolerator.pods == 0) tolerators_.erase(constraints);
  }
  return has_changed;
}

UsableNodes::Group* UsableNodes::group_for(const std::vector<Taint>& taints) {
  if (taints.empty()) return nullptr;
  const auto [entry, is_new] = groups_.try_emplace(taints);
  if (!is_new) return &entry->second;
  for (const auto& [constraints, tolerator] : tolerators_)
    entry->second.tolerators += tolerator.is_counted && tolerates_all(*constraints, taints) ? 1 : 0;
  return &entry->second;
}

void UsableNodes::add_idle(Group* group, const Resources& resources, int sign) {
  if (!group) return;
  group->idle.add(resources, sign);
  if (group->tolerators == 0) tree_.add_to_total(resources, -sign);
}

}  // namespace troupe

#include "core/ledger/fair_share.hpp"
#include "core/ledger/queue_tree.hpp"

// Each eviction changes a queue's demand, so only the shares that this can move are worked out again.

namespace troupe {
namespace {

Resources own_demand_of(QueueNode& queue) {
  absl::erase_if(queue.own_waiting, [](const auto& each) { return each.second[pod_slots] == 0; });
  auto demand = queue.own_used;
  if (queue.own_waiting.empty() || !queue.obstacle().empty()) return demand;
  for (const auto& [ns, waiting] : queue.own_waiting) {
    if (!queue.closed_to(ns)) demand.add(waiting);
  }
  return demand;
}

/// What the queue would take of its parent's share, with that demand, if there were enough for all.
Int128 ask_of(const QueueNode& queue, ResourceId id, Int128 demand) {
  const auto deserved = queue.deserved.find(id);
  return queue.held(id, deserved == queue.deserved.end() ? demand : std::min<Int128>(deserved->second, demand));
}

/// For a queue whose demand was `before`. False if its siblings' shares may move too.
bool reshare_alone(QueueNode& queue, ResourceId id, Int128 before) {
  const auto ask = ask_of(queue, id, queue.demand[id]);
  const auto rise = ask - ask_of(queue, id, before);
  auto& unasked = queue.parent->unasked.at(id);
  const bool is_by_weight = !queue.deserved.contains(id);
  const bool has_enough = unasked >= std::max<Int128>(0, rise);
  const bool stays_above_share = is_by_weight && std::min(before, queue.demand[id]) > queue.fair[id];
  unasked -= rise;
  if (has_enough && is_by_weight) queue.fair.at(id) = saturated(ask);
  return rise == 0 || has_enough || stays_above_share;
}

/// The child `raised`, if there is one, asks for `more` than it does.
std::vector<std::int64_t> shares_of_children(const QueueNode& parent, ResourceId id, std::int64_t step, Int128 pool,
                                             const QueueNode* raised, Int128 more) {
  const auto in_steps = [&](Int128 amount) { return saturated(step == 1 ? amount : (amount + step - 1) / step); };
  std::vector<Claimant> claimants;
  for (const auto* child : parent.children) {
    const auto demand = child->demand[id] + (child == raised ? more : 0);
    if (child->deserved.contains(id)) {
      pool -= ask_of(*child, id, demand);
    } else {
      claimants.push_back({child->object->spec.weight, in_steps(child->guarantee[id]), in_steps(demand)});
    }
  }
  const auto by_weight = divide_by_weight(saturated(pool) / step, claimants);
  std::vector<std::int64_t> shares;
  shares.reserve(parent.children.size());
  auto next = by_weight.begin();
  for (const auto* child : parent.children)
    shares.push_back(child->deserved.contains(id) ? child->deserved.at(id) : saturated(Int128{*next++} * step));
  return shares;
}

}  // namespace

std::vector<const QueueNode*> QueueTree::update_shares() {
  update_shape();
  const bool is_new_shape = std::exchange(shape_shared_, shape_version_) != shape_version_;
  auto changed = std::exchange(touched_, {});
  Dividers dividers;
  for (auto* queue : changed) {
    queue->is_touched = false;
    update_demand(*queue, dividers);
    if (is_new_shape) dividers.emplace(queue->depth, queue);
  }
  if (std::exchange(root_->fair, total_) != total_) dividers.emplace(0, root_);
  while (!dividers.empty()) divide(*dividers.extract(dividers.begin()).value().second, changed, dividers);
  for (auto* queue : changed) {
    for (auto* level = queue; level; level = level->parent) review_donor(*level);
  }
  return {changed.begin(), changed.end()};
}

void QueueTree::update_demand(QueueNode& queue, Dividers& dividers) const {
  auto rise = own_demand_of(queue);
  rise.add(std::exchange(queue.own_demand, rise), -1);
  for (auto* level = &queue; level && rise != Resources{}; level = level->parent) {
    level->uncut_demand.add(rise);
    const auto before = std::exchange(level->demand, level->uncut_demand);
    for (const auto& [id, most] : level->capability) level->demand.at(id) = std::min<Int128>(level->demand[id], most);
    rise = level->demand;
    rise.add(before, -1);
    for (ResourceId id = pod_slots + 1; id < names_.count() && level->parent; ++id) {
      if (rise[id] != 0 && !reshare_alone(*level, id, before[id])) dividers.emplace(level->depth - 1, level->parent);
    }
    if (!level->children.empty() && level->parent) dividers.emplace(level->depth, level);
  }
}

void QueueTree::divide(QueueNode& parent, std::vector<QueueNode*>& changed, Dividers& dividers) const {
  for (ResourceId id = pod_slots + 1; id < names_.count() && !parent.children.empty(); ++id) {
    parent.unasked.at(id) = parent.fair[id];
    const auto shares =
        shares_of_children(parent, id, step_of(names_.name_of(id), split_), parent.fair[id], nullptr, 0);
    for (std::size_t i = 0; i < shares.size(); ++i) {
      auto* child = parent.children[i];
      parent.unasked.at(id) -= ask_of(*child, id, child->demand[id]);
      if (std::exchange(child->fair.at(id), shares[i]) == shares[i]) continue;
      changed.push_back(child);
      if (!child->children.empty()) dividers.emplace(child->depth, child);
    }
  }
}

Int128 QueueTree::fair_with(const QueueNode& queue, ResourceId id, Int128 more) const {
  auto fair = total_[id];
  for (const auto* parent = root_; parent != &queue;) {
    const auto* child = &child_towards(*parent, queue);
    fair = shares_of_children(*parent, id, step_of(names_.name_of(id), split_), fair, child,
                              more)[std::ranges::find(parent->children, child) - parent->children.begin()];
    parent = child;
  }
  return fair;
}

void QueueTree::review_donor(QueueNode& queue) {
  const bool may_give =
      !queue.priorities.empty() && (queue.exists() || queue.name == default_queue) && queue.object->spec.reclaimable;
  const auto ratio = may_give ? queue.ratio() : Fraction{};
  const bool is_donor = ratio > Fraction{1, 1};
  const bool was_donor = std::exchange(queue.donor_ratio, is_donor ? static_cast<float>(ratio.value()) : 0) > 0;
  if (is_donor == was_donor) return;
  for (auto* level = &queue; level; level = level->parent) level->donors += is_donor ? 1 : -1;
}

}  // namespace troupe

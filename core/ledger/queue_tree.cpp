#include "core/ledger/queue_tree.hpp"

#include <ranges>

namespace troupe {
namespace {

Resources holding(const QueueNode& queue, Resources committed) {
  for (ResourceId id = 0; id < queue.guarantee.size(); ++id) committed.at(id) = queue.held(id, committed[id]);
  return committed;
}

}  // namespace

std::string QueueNode::obstacle() const {
  if (!exists() && name != default_queue) return cat("queue ", name, " not found");
  if (object->spec.unreadable) return cat("queue ", name, " is unreadable");
  if (is_too_deep) return cat("queue ", name, " is more than ", most_tree_depth, " levels below root");
  if (!is_open(object->state)) return cat("queue ", name, " is ", name_of(object->state));
  return children.empty() && parent ? "" : cat("queue ", name, " has children");
}

const QueueNode* QueueNode::closed_to(const std::string& ns) const {
  for (const auto* level = this; level; level = level->parent) {
    if (const auto& only = level->object->spec.namespaces; only && !std::ranges::binary_search(*only, ns)) return level;
  }
  return nullptr;
}

bool QueueNode::governs(ResourceId id, const Resources& shape) const {
  if (id == pod_slots || shape[id] == 0) return false;
  return deserved.contains(id) || std::ranges::none_of(deserved, [&](const auto& named) {
           return named.first != pod_slots && shape[named.first] > 0;
         });
}

Resources QueueNode::placed_in_subtree() const {
  Resources placed;
  for (std::vector<const QueueNode*> left{this}; !left.empty();) {
    const auto* next = left.back();
    left.pop_back();
    placed.add(next->own_placed);
    left.insert(left.end(), next->children.begin(), next->children.end());
  }
  return placed;
}

bool QueueTree::put(const Shared<Queue>& queue) {
  const auto before = std::exchange(node(queue->name).object, queue);
  const bool same_state = before->state == queue->state || (is_open(before->state) && is_open(queue->state));
  const bool differs =
      before->name.empty() || before->spec != queue->spec || before->created != queue->created || !same_state;
  shape_is_stale_ |= differs;
  return differs;
}

void QueueTree::remove(const std::string& name) {
  node(name).object = {};
  shape_is_stale_ = true;
  drop_if_unused(name);
}

QueueNode& QueueTree::node(const std::string& name) {
  const auto [entry, is_new] = nodes_.try_emplace(name);
  if (is_new) entry->second.name = name;
  shape_is_stale_ |= is_new;
  return entry->second;
}

void QueueTree::drop_if_unused(const std::string& name) {
  const auto found = nodes_.find(name);
  if (found == nodes_.end() || found->second.exists() || found->second.workloads > 0 || &found->second == root_) return;
  nodes_.erase(found);
  shape_is_stale_ = true;
}

void QueueTree::add_used(QueueNode& queue, const Resources& resources, int sign) {
  queue.own_used.add(resources, sign);
  if (shape_is_stale_) return;
  touch(queue);
  for (auto* level = &queue; level; level = level->parent) level->used.add(resources, sign);
  commit(queue, resources, sign);
}

void QueueTree::add_waiting(QueueNode& queue, const std::string& ns, const Resources& resources, int sign) {
  if (resources[pod_slots] == 0) return;
  queue.own_waiting[ns].add(resources, sign);
  if (!shape_is_stale_) touch(queue);
}

void QueueTree::add_still_needed(QueueNode& queue, const Resources& resources, int sign) const {
  queue.own_still_needed.add(resources, sign);
  for (auto* level = &queue; level && !shape_is_stale_; level = level->parent) level->still_needed.add(resources, sign);
}

void QueueTree::set_past_shares(FlatMap<double> shares) {
  past_shares_ = std::move(shares);
  for (auto& [name, queue] : nodes_) queue.past_share = past_shares_.get(name);
}

void QueueTree::touch(QueueNode& queue) {
  if (!std::exchange(queue.is_touched, true)) touched_.push_back(&queue);
}

void QueueTree::add_allocatable(const Resources& resources, int sign) {
  allocatable_.add(resources, sign);
  total_.add(resources, sign);
}

void QueueTree::commit(QueueNode& queue, const Resources& resources, int sign) {
  for (ResourceId id = 0; id < resources.size(); ++id) {
    auto change = sign * resources[id];
    for (auto* level = &queue; level && change != 0; level = level->parent) {
      auto& committed = level->committed.at(id);
      const auto held = level->held(id, committed);
      committed += change;
      change = level->held(id, committed) - held;
    }
  }
}

void QueueTree::update_shape() {
  if (!std::exchange(shape_is_stale_, false)) return;
  ++shape_version_;
  touched_.clear();
  has_affinities_ = false;
  for (auto& [name, queue] : nodes_) {
    queue.children.clear();
    queue.fault.clear();
    queue.used = queue.committed = queue.own_used;
    queue.still_needed = queue.own_still_needed;
    for (auto* sum : {&queue.committed_when_empty, &queue.guarantee_of_children, &queue.own_demand, &queue.uncut_demand,
                      &queue.demand, &queue.fair, &queue.unasked})
      sum->clear();
    queue.donor_ratio = 0;
    queue.donors = 0;
    queue.is_touched = false;
    touch(queue);
  }
  for (auto& [name, queue] : nodes_) {
    if (&queue == root_) continue;
    link(queue);
    read_limits(queue);
  }
  cut_off_at_most_depth();
  for (auto* queue : top_down_) {
    const auto& spec = queue->object->spec;
    const bool has_affinity = spec.affinity != NodeGroups{} || spec.anti_affinity != NodeGroups{};
    queue->confined_by = queue->parent ? queue->parent->confined_by : nullptr;
    if (has_affinity) queue->confined_by = queue;
    has_affinities_ |= has_affinity;
    queue->max_wait = spec.max_wait;
    if (!spec.max_wait) queue->max_wait = queue->parent ? queue->parent->max_wait : default_max_wait_;
  }
  for (const auto* queue : std::views::reverse(top_down_)) {
    if (!queue->parent) continue;
    queue->parent->used.add(queue->used);
    queue->parent->still_needed.add(queue->still_needed);
    queue->parent->guarantee_of_children.add(queue->guarantee);
    queue->parent->committed.add(holding(*queue, queue->committed));
    queue->parent->committed_when_empty.add(holding(*queue, queue->committed_when_empty));
  }
}

/// Fills `top_down_`. Queues that lie too deep hang under root, where they take nothing and are promised nothing.
void QueueTree::cut_off_at_most_depth() {
  for (auto& [name, queue] : nodes_) queue.is_too_deep = true;
  top_down_ = {root_};
  for (std::size_t i = 0; i < top_down_.size(); ++i) {
    auto& queue = *top_down_[i];
    queue.is_too_deep = false;
    if (queue.depth == most_tree_depth) queue.children.clear();
    for (auto* child : queue.children) top_down_.emplace_back(child)->depth = queue.depth + 1;
  }
  for (auto& [name, queue] : nodes_) {
    if (!queue.is_too_deep) continue;
    queue.fault = cat("it is more than ", most_tree_depth, " levels below root, so its pods wait");
    queue.children.clear();
    queue.guarantee.clear();
    queue.parent = root_;
    queue.depth = 1;
    root_->children.push_back(top_down_.emplace_back(&queue));
  }
}

void QueueTree::link(QueueNode& queue) {
  const auto named_parent = [&](const QueueNode& of) -> QueueNode* {
    const auto found = nodes_.find(of.object->spec.parent);
    return found != nodes_.end() && (found->second.exists() || &found->second == root_) ? &found->second : nullptr;
  };
  queue.parent = named_parent(queue);
  if (!queue.parent)
    queue.fault = cat("its parent ", in_quotes(queue.object->spec.parent), " does not exist, so it hangs under root");
  const auto* above = queue.parent;
  for (auto steps = most_tree_depth; above && above != root_ && above != &queue && steps > 0; --steps)
    above = named_parent(*above);
  if (above == &queue) queue.fault = "it is its own ancestor, so it hangs under root";
  if (!queue.fault.empty()) queue.parent = root_;
  queue.parent->children.push_back(&queue);
}

void QueueTree::read_limits(QueueNode& queue) {
  const auto& spec = queue.object->spec;
  const auto fix = [&](std::int64_t amount, std::int64_t least, const std::string& name, std::string_view field) {
    const auto* most = spec.capability.find(name);
    const auto mended = std::clamp(amount, least, most ? *most : max_amount);
    if (mended != amount) {
      queue.fault += cat(queue.fault.empty() ? "" : "; ", "its ", field, " of ", name,
                         mended < amount ? " is cut to its capability" : " is raised to its guarantee");
    }
    return mended;
  };
  queue.capability.clear();
  queue.deserved.clear();
  queue.guarantee.clear();
  for (const auto& [name, amount] : spec.capability) queue.capability[names_.id_of(name)] = amount;
  for (const auto& [name, amount] : spec.guarantee)
    queue.guarantee.at(names_.id_of(name)) = fix(amount, 0, name, "guarantee");
  for (const auto& [name, amount] : spec.deserved) {
    const auto id = names_.id_of(name);
    queue.deserved[id] = fix(amount, saturated(queue.guarantee[id]), name, "deserved");
  }
}

/// Charges are rounded up, so three thirds of a GPU pass its total. That total matters only for keeping a guarantee.
bool QueueTree::is_left_to_the_allocator(ResourceId id) const {
  const auto& name = names_.name_of(id);
  return root_->guarantee_of_children[id] == 0 && name != resource::cpu &&
         (name.find("deviceclass/") != std::string::npos || step_of(name, split_) < unit_of(name));
}

std::optional<OverLimit> QueueTree::check(const QueueNode& queue, const Resources& requested, Basis basis,
                                          Yields yields) const {
  const auto kind = basis == Basis::usage_and_still_needed ? OverLimit::Check::min_resources : OverLimit::Check::queue;
  std::optional<OverLimit> over;
  for (ResourceId id = 0; id < requested.size(); ++id) {
    auto rise = requested[id];
    for (const auto* level = &queue; level && rise > 0; level = level->parent) {
      auto before = basis == Basis::empty_cluster ? level->committed_when_empty[id] : level->committed[id];
      if (basis == Basis::usage_that_includes_them) before -= rise;
      if (basis == Basis::usage_and_still_needed) before += level->still_needed[id];
      if (yields >= Yields::to_reserved_start) before += reserved_in(*level, id, yields);
      const auto held = level->held(id, before + rise);
      rise = held - level->held(id, before);
      const auto note = [&](std::string_view owner, Int128 limit) {
        if (held > limit) OverLimit::note(over, kind, requested, id, owner, before, limit, held - limit);
      };
      if (const auto most = level->capability.find(id); rise > 0 && most != level->capability.end())
        note(level->name, most->second);
      // A resource that no node has is an extender's, or is refused by the fit filter.
      if (level == root_ && allocatable_[id] > 0 && held > total_[id] && !is_left_to_the_allocator(id))
        note("", total_[id]);
    }
  }
  return over;
}

void QueueTree::reserve(const QueueNode* queue, Resources resources,
                        const absl::flat_hash_map<QueueNode*, Resources>& awaited) {
  reserved_ = {queue ? queue->name : "", std::move(resources)};
  awaited_.assign(queue ? queue->depth + 1 : 0, {});
  if (!queue) return;
  // What ends within a guarantee frees nothing above it, so it is taken out to see.
  for (const int sign : {+1, -1}) {
    for (const auto* level = queue; level; level = level->parent) awaited_[level->depth].add(level->committed, sign);
    for (const auto& [each, freed] : awaited) {
      if (each) commit(*each, freed, -sign);
    }
  }
  if (const auto unqueued = awaited.find(nullptr); unqueued != awaited.end()) awaited_.front().add(unqueued->second);
}

/// How much the reservation adds to what the queue has committed.
Int128 QueueTree::reserved_in(const QueueNode& queue, ResourceId id, Yields yields) const {
  const auto holder = nodes_.find(reserved_.first);
  auto rise = reserved_.second[id];
  for (const auto* level = holder == nodes_.end() ? nullptr : &holder->second; level; level = level->parent) {
    if (level == &queue) return held_from(yields, rise, queue.depth < awaited_.size() ? awaited_[queue.depth][id] : 0);
    rise = level->held(id, level->committed[id] + rise) - level->held(id, level->committed[id]);
  }
  return 0;
}

const QueueNode& common_ancestor(const QueueNode& a, const QueueNode& b) {
  const auto* first = &a;
  const auto* second = &b;
  while (first != second) {
    auto*& deeper = first->depth > second->depth ? first : second;
    deeper = deeper->parent;
  }
  return *first;
}

const QueueNode& child_towards(const QueueNode& ancestor, const QueueNode& leaf) {
  const auto* level = &leaf;
  while (level != &ancestor && level->parent != &ancestor) level = level->parent;
  return *level;
}

}  // namespace troupe

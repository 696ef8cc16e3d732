#include "core/ledger/queue_usage.hpp"

#include "core/model/counting.hpp"

namespace troupe {
namespace {

template <class Set, class Item>
void set_member(Set& set, const Item& item, int change) {
  if (change > 0) {
    set.insert(item);
  } else {
    set.erase(item);
  }
}

void count_member(Gang& gang, const Pod& pod, PodState pod_state, const Resources& resources, int change) {
  gang.members += change;
  add_count(gang.member_priorities, pod.priority, change);
  if (pod.phase == PodPhase::running) gang.running += change;
  if (pod.phase == PodPhase::succeeded) gang.succeeded += change;
  if (pod.phase == PodPhase::failed) gang.failed += change;
  if (pod.finished) set_member(gang.finished, &pod, change);
  const bool is_placed = pod_state == PodState::assumed || pod_state == PodState::bound;
  const auto& role = pod.membership->role;
  if (!role.empty() && (is_placed || pod.phase == PodPhase::succeeded)) add_count(gang.roles_filled, role, change);
  if (is_placed) {
    set_member(gang.placed, &pod, change);
    gang.placed_resources.add(resources, change);
  } else if (pod_state != PodState::none) {
    set_member(gang.waiting, &pod, change);
    (pod_state == PodState::nominated ? gang.nominated_resources : gang.waiting_resources).add(resources, change);
  }
  if (pod_state == PodState::assumed) gang.assumed += change;
  if (pod_state == PodState::nominated) gang.nominated += change;
}

}  // namespace

std::string gang_key(const Dialect& dialect, std::string_view ns, std::string_view name) {
  return cat(dialect.name, "/", ns, "/", name);
}

Gang* QueueUsage::gang_for(const Pod& pod) {
  const auto& says = *pod.membership;
  if (pod.finished && former_members_.contains(pod.uid)) return nullptr;
  if (says.names_a_group())
    return &gang_named(says.dialect, pod.ns, says.group, gang_key(*says.dialect, pod.ns, says.group));
  if (!has_queues() || pod.finished || (says.queue.empty() && says.critical)) return nullptr;
  const auto queue = queue_in(pod.ns, says.queue);
  const bool could_be_in_one = store_.is_hidden(Kind::queue) || store_.is_hidden(Kind::name_space);
  const bool is_in_none = says.queue.empty() && queue == default_queue && !store_.find<Queue>(queue);
  if ((is_in_none && !could_be_in_one) || !serves(pod)) return nullptr;

  auto& gang = gang_named({}, pod.ns, pod.name, pod.uid);
  post(gang, -1);
  gang.defined = true;
  gang.created = pod.created;
  gang.spec.max_wait = says.max_wait.value_or(default_max_wait);
  move_to(gang, &tree_.node(queue));
  post(gang, +1);
  return &gang;
}

void QueueUsage::count(Gang* gang, const Pod& pod, PodState pod_state, bool served, int change) {
  const bool is_placed = pod_state == PodState::assumed || pod_state == PodState::bound;
  if (!gang) {
    if (is_placed) tree_.add_to_total(tree_.names().resources_of(pod), -change);
    return;
  }
  if (!is_placed && pod_state != PodState::none && (pod.gated || !served)) pod_state = PodState::none;
  if (!served) gang->foreign += change;
  if (!is_placed && pod_state != PodState::none) waiting_ += change;
  post(*gang, -1);
  count_member(*gang, pod, pod_state, tree_.names().resources_of(pod), change);
  post(*gang, +1);
}

void QueueUsage::tidy(const Gang& gang) {
  if (gang.members > 0 || (gang.defined && !gang.is_lone())) return;
  const auto found = gangs_.find(gang.key);
  post(gang, -1);
  move_to(found->second, nullptr);
  gangs_.erase(found);
}

bool QueueUsage::observe(const ObjectChange& change, const Object* before, Changes& changes) {
  const auto& object = change.object;
  const auto kind = kind_of(object);
  if (const auto* queue = std::get_if<Shared<Queue>>(&object)) {
    if (change.removed) tree_.remove((*queue)->name);
    if (change.removed || tree_.put(*queue)) changes.kinds |= change::queues;
    return (*queue)->name == default_queue && (change.removed || !before);
  }
  if (const auto* group = as<PodGroup>(object)) {
    auto& gang = gang_named(group->dialect, group->ns, group->name, gang_key(*group->dialect, group->ns, group->name));
    const auto* known = before && !change.removed ? as<PodGroup>(*before) : nullptr;
    if (known && known->uid == group->uid && known->spec == group->spec && !store_.is_yielded(kind)) return false;
    changes.gangs.push_back(gang.key);
    changes.kinds |= gang.placed.empty() ? change::gangs : change::queues;
    define(gang);
    tidy(gang);
    return false;
  }
  const auto* space = as<Namespace>(object);
  const bool redirects = space && (before ? as<Namespace>(*before)->queue : "") != (change.removed ? "" : space->queue);
  if (redirects || kind == Kind::priority_class) review_groups(changes);
  return redirects;
}

void QueueUsage::review_groups(Changes& changes) {
  changes.kinds |= change::queues;
  for (auto& [key, gang] : gangs_) {
    if (gang.is_lone()) continue;
    define(gang);
    changes.gangs.push_back(key);
  }
}

void QueueUsage::admit(const std::string& key, bool admitted) {
  const auto found = gangs_.find(key);
  if (found == gangs_.end()) return;
  post(found->second, -1);
  found->second.admitted = admitted;
  post(found->second, +1);
}

void QueueUsage::complete(const Completion& completion) {
  former_members_.insert(completion.former_members.begin(), completion.former_members.end());
  const auto found = gangs_.find(completion.gang);
  if (found == gangs_.end()) return;
  auto& gang = found->second;
  post(gang, -1);
  gang.completed = completion.completed;
  gang.admitted &= !completion.completed;
  post(gang, +1);
}

const Gang* QueueUsage::find(const std::string& key) const {
  const auto found = gangs_.find(key);
  return found == gangs_.end() ? nullptr : &found->second;
}

std::optional<Hold> QueueUsage::obstacle(const Gang& gang) const {
  if (auto unlisted = store_.hold_for(kinds_behind(gang))) return unlisted;
  if (!gang.defined) return Hold{WaitReason::gang, cat("pod group ", gang.name, " not found")};
  if (store_.is_yielded(Kind::queue) &&
      (gang.is_lone() || store_.is_yielded(gang.dialect->kind) || gang.queue->exists())) {
    return Hold{
        WaitReason::queue,
        cat("troupe stands back while Volcano's scheduler runs, and places nothing in queue ", gang.queue->name)};
  }
  if (gang.spec.unreadable) return Hold{WaitReason::gang, cat("pod group ", gang.name, " is unreadable")};
  if (!gang.spec.unsupported.empty()) return unsupported_gang(gang.spec.unsupported);
  tree_.update_shape();
  if (auto message = gang.queue->obstacle(); !message.empty()) return Hold{WaitReason::queue, std::move(message)};
  return std::nullopt;
}

KindSet QueueUsage::kinds_behind(const Gang& gang) const {
  const auto own = gang.is_lone() ? 0 : bit_of(gang.dialect->kind);
  if (!has_queues()) return own;
  // A namespace may name a Queue to stand for `default`.
  const bool is_in_default = gang.queue && gang.queue->name == default_queue;
  return own | queue_usage_kinds | (is_in_default ? bit_of(Kind::name_space) : 0);
}

Excess QueueUsage::admission_excess(const Gang& gang) const {
  constexpr auto endless = Int128{1} << 120U;
  Excess excess;
  for (ResourceId id = 0; id < gang.min_resources.size(); ++id) {
    auto needed = gang.min_resources[id];
    if (needed == 0) continue;
    const auto& admitted = gang.queue->admitted;
    for (auto level = admitted.lower_bound(gang.priority()); level != admitted.end(); ++level)
      needed += level->second[id];
    if (needed <= tree().ceiling(*gang.queue, id, tree_.total()[id])) continue;
    excess.resources.insert(id);
    excess.capped |= needed > tree_.ceiling(*gang.queue, id, endless);
  }
  return excess;
}

Gang& QueueUsage::gang_named(const Shared<Dialect>& dialect, const std::string& ns, const std::string& name,
                             const std::string& key) {
  const auto [entry, is_new] = gangs_.try_emplace(key);
  if (is_new) entry->second = {.key = key, .ns = ns, .name = name, .dialect = dialect};
  return entry->second;
}

std::string QueueUsage::queue_in(const std::string& ns, const std::string& named) const {
  if (!named.empty() && named != default_queue) return named;
  const auto* space = has_queues() ? store_.find<Namespace>(ns) : nullptr;
  return space && !space->queue.empty() ? space->queue : std::string{default_queue};
}

/// Reads the gang's PodGroup anew.
void QueueUsage::define(Gang& gang) {
  const auto* object = store_.find(gang.dialect->kind, cat(gang.ns, "/", gang.name));
  const PodGroup none;
  const auto& group = object ? *as<PodGroup>(*object) : none;
  auto* queue = object ? &tree_.node(queue_in(gang.ns, group.spec.queue)) : nullptr;
  post(gang, -1);
  const bool is_new = !gang.defined || gang.uid != group.uid;
  // While troupe stands back, admission is Volcano's.
  gang.admitted =
      is_new || store_.is_yielded(gang.dialect->kind) ? group.status.admitted : gang.admitted && queue == gang.queue;
  if (is_new) gang.completed = group.status.completed;
  gang.defined = object != nullptr;
  gang.uid = group.uid;
  gang.created = group.created;
  gang.spec = group.spec;
  gang.min_resources = tree_.names().resources_of(group.spec.min_resources);
  gang.class_priority = group.spec.priority_class ? priority_of(*group.spec.priority_class) : std::nullopt;
  move_to(gang, queue);
  post(gang, +1);
}

void QueueUsage::move_to(Gang& gang, QueueNode* queue) {
  if (queue) ++queue->gangs;
  auto* left = std::exchange(gang.queue, queue);
  if (left && --left->gangs == 0) tree_.drop_if_unused(std::string{left->name});
}

std::optional<std::int32_t> QueueUsage::priority_of(const std::string& priority_class) const {
  if (store_.is_hidden(Kind::priority_class)) return std::nullopt;
  if (const auto* named = store_.find<PriorityLevel>(priority_class)) return named->value;
  std::optional<std::int32_t> lowest_default;
  store_.for_each<PriorityLevel>([&](const PriorityLevel& each) {
    if (each.is_default) lowest_default = std::min(each.value, lowest_default.value_or(each.value));
  });
  return lowest_default.value_or(0);
}

/// Adds the gang to its queue's figures, or takes it out of them before it changes.
void QueueUsage::post(const Gang& gang, int sign) {
  auto* queue = gang.queue;
  if (!queue) {
    tree_.add_to_total(gang.placed_resources, -sign);
    return;
  }
  ++queue->stamp;
  if (!gang.placed.empty()) {
    queue->own_placed.add(gang.placed_resources, sign);
    tree_.add_used(*queue, gang.placed_resources, sign);
    set_member(queue->occupants, &gang, sign);
    add_count(queue->priorities, gang.priority(), sign);
  }
  if (gang.nominated > 0) tree_.add_used(*queue, gang.nominated_resources, sign);
  if (gang.may_be_tried()) queue->own_waiting.add(gang.waiting_resources, sign);
  if (!gang.dialect->needs_admission) return;

  const auto phase = gang.phase();
  queue->phases.at(static_cast<std::size_t>(phase)) += sign;
  if (phase == GangPhase::pending) {
    set_member(queue->applicants, &gang, sign);
  } else if (phase != GangPhase::completed && !gang.spec.min_resources.empty()) {
    auto& needed = queue->admitted[gang.priority()];
    needed.add(gang.min_resources, sign);
    if (needed == Resources{}) queue->admitted.erase(gang.priority());
  }
}

}  // namespace troupe

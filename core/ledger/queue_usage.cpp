#include "core/ledger/queue_usage.hpp"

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

void count_member(Gang& gang, const PodRecord& record, const Resources& resources, int change) {
  const auto& pod = *record.pod;
  if (!record.served) gang.foreign += change;
  gang.members += change;
  add_count(gang.member_priorities, pod.priority, change);
  if (pod.phase == PodPhase::running) gang.running += change;
  if (pod.phase == PodPhase::succeeded) gang.succeeded += change;
  if (pod.phase == PodPhase::failed) gang.failed += change;
  if (pod.finished) set_member(gang.finished, &pod, change);
  const auto& role = pod.membership->role;
  if (!role.empty() && (record.is_placed() || pod.phase == PodPhase::succeeded))
    add_count(gang.roles_filled, role, change);
  if (record.is_placed()) {
    set_member(gang.placed, &record, change);
    gang.placed_resources.add(resources, change);
    if (record.state == PodState::assumed) gang.assumed += change;
    if (pod.goes_with_gang) gang.marked += change;
  } else if (record.is_pending()) {
    set_member(gang.waiting, &pod, change);
    const bool is_nominated = record.state == PodState::nominated;
    (is_nominated ? gang.nominated_resources : gang.waiting_resources).add(resources, change);
    if (is_nominated) gang.nominated += change;
  }
}

void set_succeeded_gone(Gang& gang, const FlatMap<std::int32_t>& roles) {
  const auto count = [&](int change) {
    for (const auto& [role, pods] : gang.succeeded_gone) {
      gang.succeeded += change * pods;
      if (!role.empty()) add_count(gang.roles_filled, role, change * pods);
    }
  };
  count(-1);
  gang.succeeded_gone = roles;
  count(+1);
}

}  // namespace

std::string gang_key(const Dialect& dialect, std::string_view ns, std::string_view name) {
  return cat(dialect.name, "/", ns, "/", name);
}

void QueueUsage::join(PodRecord& record, Gang* former_gang) {
  const auto& pod = *record.pod;
  const auto& says = *pod.membership;
  if (record.is_placed()) ++gangs_version_;
  record.served = serves(pod);
  record.gang = nullptr;
  record.lone_in = nullptr;
  if (pod.finished && former_members_.contains(pod.uid)) return;
  if (says.names_a_group()) {
    const bool stays = former_gang && former_gang->name == says.group && former_gang->dialect == says.dialect;
    record.gang = stays ? former_gang : &gang_named(says.dialect, pod.ns, says.group);
    if (record.gang->members == record.gang->spec.root.min && !record.gang->placed.empty()) ++gangs_version_;
    return;
  }
  if (!has_queues() || !record.served || pod.finished) return;
  const auto queue = queue_in(pod.ns, says.queue);
  if (says.queue.empty() && queue == default_queue) {
    const bool could_be_in_one = store_.is_hidden(Kind::queue) || store_.is_hidden(Kind::name_space);
    if (says.critical || pod.owner->kind == "DaemonSet" || (!store_.find<Queue>(queue) && !could_be_in_one)) return;
  }
  record.lone_in = &tree_.node(queue);
  ++record.lone_in->workloads;
}

void QueueUsage::leave(const PodRecord& before) {
  if (before.gang) drop_if_unused(*before.gang);
  release(before.lone_in);
}

void QueueUsage::count(const PodRecord& record, int change) {
  const auto& pod = *record.pod;
  if (!record.is_queued() && !record.is_placed()) return;
  const auto resources = tree_.names().resources_of(pod);
  if (record.is_pending()) waiting_ += change;
  if (record.is_queued() && (record.is_pending() || record.is_placed())) usable_nodes_.count_tolerations(pod, change);
  if (auto* gang = record.gang) {
    const auto priority = gang->priority();
    const bool had_placed = !gang->placed.empty();
    post(*gang, -1);
    count_member(*gang, record, resources, change);
    post(*gang, +1);
    if (gang->priority() != priority && had_placed && !gang->placed.empty()) ++gangs_version_;
  } else if (auto* queue = record.lone_in; !queue) {
    tree_.add_to_total(resources, -change);
    if (record.served && !pod.membership->critical) add_count(unqueued_priorities_, pod.priority, change);
  } else if (record.is_placed()) {
    queue->own_placed.add(resources, change);
    tree_.add_used(*queue, resources, change);
    add_count(queue->priorities, pod.priority, change);
  } else if (record.is_pending()) {
    record.state == PodState::nominated ? tree_.add_used(*queue, resources, change)
                                        : tree_.add_waiting(*queue, pod.ns, resources, change);
  }
}

void QueueUsage::drop_if_unused(const Gang& gang) {
  if (gang.members == 0 && !gang.defined) gangs_.erase(gangs_.find(gang.key));
}

bool QueueUsage::observe(const ObjectChange& change, const Object* before, Changes& changes) {
  const auto& object = change.object;
  const auto kind = kind_of(object);
  if (const auto* queue = std::get_if<Shared<Queue>>(&object)) {
    if (change.removed) tree_.remove((*queue)->name);
    if (change.removed || tree_.put(*queue)) {
      changes.kinds |= change::queues;
      ++gangs_version_;
    }
    return (*queue)->name == default_queue && (change.removed || !before);
  }
  if (const auto* group = as<PodGroup>(object)) {
    auto& gang = gang_named(group->dialect, group->ns, group->name);
    const auto* known = before && !change.removed ? as<PodGroup>(*before) : nullptr;
    if (known && known->uid == group->uid && known->spec == group->spec && !store_.is_yielded(kind)) return false;
    changes.workloads.push_back(gang.key);
    // Its placed members may stop counting in its queue, as if they had begun to terminate.
    changes.kinds |= change::gangs | (gang.placed.empty() ? change::none : change::pod_leaving);
    for (const auto* member : gang.placed) changes.note(change::victims, *member->row);
    define(gang);
    drop_if_unused(gang);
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
    define(gang);
    changes.workloads.push_back(key);
  }
}

void QueueUsage::enact(const Enqueued& entry) {
  change_gang(entry.gang, [&](Gang& gang) { gang.admitted = entry.admitted; });
}

void QueueUsage::enact(const SucceededGone& entry) {
  change_gang(entry.gang, [&](Gang& gang) { set_succeeded_gone(gang, entry.roles); });
}

void QueueUsage::enact(const Unfit& entry) {
  change_gang(entry.gang, [&](Gang& gang) { gang.is_unfit = entry.is_unfit; });
}

void QueueUsage::enact(const Releasable& entry) {
  change_gang(entry.gang, [&](Gang& gang) { gang.is_releasable = entry.is_releasable; });
  ++gangs_version_;
}

void QueueUsage::complete(const Completion& completion) {
  former_members_.insert(completion.former_members.begin(), completion.former_members.end());
  change_gang(completion.gang, [&](Gang& gang) {
    gang.completed = completion.completed;
    gang.admitted &= !completion.completed;
    if (!completion.completed) set_succeeded_gone(gang, {});
  });
}

const Gang* QueueUsage::find(const std::string& key) const {
  const auto found = gangs_.find(key);
  return found == gangs_.end() ? nullptr : &found->second;
}

std::optional<Hold> QueueUsage::obstacle(Workload workload) const {
  const auto* gang = workload.gang();
  const auto* queue = workload.queue();
  if (auto unlisted = store_.hold_for(kinds_behind(workload))) return unlisted;
  if (!queue) return Hold{WaitReason::gang, cat("pod group ", gang->name, " not found")};
  if (store_.is_yielded(Kind::queue) && (!gang || store_.is_yielded(gang->dialect->kind) || queue->exists()))
    return Hold{WaitReason::queue,
                cat("troupe stands back while Volcano's scheduler runs, and places nothing in queue ", queue->name)};
  if (gang && gang->spec.unreadable) return Hold{WaitReason::gang, cat("pod group ", gang->name, " is unreadable")};
  if (gang && !gang->spec.unsupported.empty()) return unsupported_gang(gang->spec.unsupported);
  tree_.update_shape();
  if (auto message = queue->obstacle(); !message.empty()) return Hold{WaitReason::queue, std::move(message)};
  if (const auto* closed = queue->closed_to(workload.ns()))
    return Hold{WaitReason::queue, cat("queue ", closed->name, " does not take namespace ", workload.ns())};
  return std::nullopt;
}

KindSet QueueUsage::kinds_behind(Workload workload) const {
  const auto own = workload.gang() ? bit_of(workload.gang()->dialect->kind) : 0;
  if (!has_queues()) return own;
  // A namespace may name a Queue to stand for `default`.
  const bool is_in_default = workload.queue() && workload.queue()->name == default_queue;
  return own | queue_usage_kinds | (is_in_default ? bit_of(Kind::name_space) : 0);
}

std::optional<OverLimit> QueueUsage::check_admission(const Gang& gang) const {
  std::optional<OverLimit> over;
  const auto& admitted = gang.queue->admitted;
  for (ResourceId id = 0; id < gang.min_resources.size(); ++id) {
    if (gang.min_resources[id] == 0) continue;
    Int128 ahead = 0;
    for (auto level = admitted.lower_bound(gang.priority()); level != admitted.end(); ++level)
      ahead += level->second[id];
    const auto note = [&](std::string_view owner, Int128 asked, Int128 limit) {
      limit = gang.queue->held(id, limit);
      if (asked > limit)
        OverLimit::note(over, OverLimit::Check::admission, gang.min_resources, id, owner, ahead, limit, asked - limit);
    };
    // Each level's limit is lowered by the siblings' guarantees of the levels below it.
    Int128 promised = 0;
    for (const auto* level = gang.queue; level != &tree().root(); level = level->parent) {
      if (const auto most = level->capability.find(id); most != level->capability.end())
        note(level->name, ahead + gang.min_resources[id], most->second - promised);
      promised += level->parent->guarantee_of_children[id] - level->guarantee[id];
    }
    // The gang that crosses the cluster's size is admitted, so that an autoscaler gets to see its pods.
    note("", ahead, tree_.total()[id] - promised);
  }
  return over;
}

std::optional<OverLimit> QueueUsage::check_min_resources(Workload workload, const Resources& requested) const {
  const auto* gang = workload.gang();
  std::optional<OverLimit> over;
  if (!gang || gang->spec.min_resources.empty() || !gang->placed.empty() || gang->is_met()) return over;
  Resources beyond;
  for (ResourceId id = 0; id < gang->min_resources.size(); ++id) {
    if (gang->min_resources[id] > requested[id] && gang->succeeded == 0) beyond.at(id) = gang->min_resources[id];
    const auto used = tree().root().used[id];
    const auto excess = gang->min_resources[id] - std::max<Int128>(0, tree_.total()[id] - used);
    if (excess > 0 && gang->dialect->needs_free_resources)
      OverLimit::note(over, OverLimit::Check::free_resources, gang->min_resources, id, "", used, tree_.total()[id],
                      excess);
  }
  return over ? over : tree().check(*gang->queue, beyond, QueueTree::Basis::usage_and_still_needed);
}

Gang& QueueUsage::gang_named(const Shared<Dialect>& dialect, const std::string& ns, const std::string& name) {
  const auto [entry, is_new] = gangs_.try_emplace(gang_key(*dialect, ns, name));
  if (is_new) entry->second = {.key = entry->first, .ns = ns, .name = name, .dialect = dialect};
  return entry->second;
}

std::string QueueUsage::queue_in(const std::string& ns, const std::string& named) const {
  if (!named.empty() && named != default_queue) return named;
  const auto* space = has_queues() ? store_.find<Namespace>(ns) : nullptr;
  return space && !space->queue.empty() ? space->queue : std::string{default_queue};
}

/// Refreshes the gang from its PodGroup.
void QueueUsage::define(Gang& gang) {
  const auto* object = store_.find(gang.dialect->kind, cat(gang.ns, "/", gang.name));
  const PodGroup none;
  const auto& group = object ? *as<PodGroup>(*object) : none;
  auto* queue = object ? &tree_.node(queue_in(gang.ns, group.spec.queue)) : nullptr;
  post(gang, -1);
  const bool is_new = !gang.defined || gang.uid != group.uid;
  // While Volcano's scheduler runs, it decides admission.
  gang.admitted =
      is_new || store_.is_yielded(gang.dialect->kind) ? group.status.admitted : gang.admitted && queue == gang.queue;
  if (is_new) {
    gang.completed = group.status.completed;
    gang.is_unfit = gang.is_releasable = false;
    set_succeeded_gone(gang, {});
  }
  gang.defined = object != nullptr;
  gang.uid = group.uid;
  gang.created = group.created;
  gang.spec = group.spec;
  gang.min_resources = tree_.names().resources_of(group.spec.min_resources);
  const auto* level = store_.find<PriorityLevel>(group.spec.priority_class);
  gang.class_priority = level ? std::optional{level->value} : std::nullopt;
  gang.class_never_preempts = level && level->never_preempts;
  if (queue) ++queue->workloads;
  release(std::exchange(gang.queue, queue));
  post(gang, +1);
  if (!gang.placed.empty()) ++gangs_version_;
}

void QueueUsage::release(QueueNode* queue) {
  if (queue && --queue->workloads == 0) tree_.drop_if_unused(std::string{queue->name});
}

/// Adds the gang to its queue's figures, or takes it out of them before it changes.
void QueueUsage::post(const Gang& gang, int sign) {
  auto* queue = gang.queue;
  if (!gang.placed.empty()) add_count(gang_priorities_, gang.priority(), sign);
  if (gang.is_releasable) releasable_ += sign;
  if (!queue) {
    tree_.add_to_total(gang.placed_resources, -sign);
    return;
  }
  if (!gang.placed.empty()) {
    queue->own_placed.add(gang.placed_resources, sign);
    tree_.add_used(*queue, gang.placed_resources, sign);
    if (!gang.spec.min_resources.empty()) tree_.add_still_needed(*queue, gang.still_needed(), sign);
    add_count(queue->priorities, gang.priority(), sign);
  }
  if (gang.nominated > 0) tree_.add_used(*queue, gang.nominated_resources, sign);
  if (gang.may_be_tried()) tree_.add_waiting(*queue, gang.ns, gang.waiting_resources, sign);
  if (!gang.dialect->needs_admission) return;

  const auto phase = gang.phase();
  queue->phases.at(static_cast<std::size_t>(phase)) += sign;
  if (phase == GangPhase::pending) {
    set_member(queue->applicants, &gang, sign);
  } else if (phase != GangPhase::completed && !gang.spec.min_resources.empty()) {
    if (phase == GangPhase::inqueue) set_member(queue->unstarted, &gang, sign);
    if (phase == GangPhase::inqueue && gang.is_unfit) return;
    auto& needed = queue->admitted[gang.priority()];
    needed.add(gang.min_resources, sign);
    if (needed == Resources{}) queue->admitted.erase(gang.priority());
  }
}

}  // namespace troupe

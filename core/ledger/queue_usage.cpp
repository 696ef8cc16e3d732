#include "core/ledger/queue_usage.hpp"

#include "core/ledger/gang_definition.hpp"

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
  if (pod.membership->topology) gang.asking_members += change;
  add_count(gang.member_priorities, pod.priority, change);
  if (pod.phase == PodPhase::running) gang.running += change;
  if (pod.phase == PodPhase::succeeded) gang.succeeded += change;
  if (pod.phase == PodPhase::failed) gang.failed += change;
  if (pod.finished) set_member(gang.finished, &record, change);
  if (pod.preempted && pod.terminating) gang.preempted += change;
  if (gang.parts) gang.parts->count(record, change);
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

}  // namespace

void QueueUsage::count(const PodRecord& record, int change) {
  const auto& pod = *record.pod;
  if (!record.is_queued() && !record.is_placed()) return;
  const auto& waiting = record.state == PodState::nominated ? pod.demand->least() : pod.demand->wanted();
  const auto resources = tree_.names().of_one_pod(record.is_placed() ? record.charged() : waiting);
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

void QueueUsage::enact(const Enqueued& entry) {
  change_gang(entry.gang, [&](Gang& gang) { gang.admitted = entry.admitted; });
}

void QueueUsage::enact(const SucceededGone& entry) {
  change_gang(entry.gang, [&](Gang& gang) { gang.set_succeeded_gone(entry.roles); });
}

void QueueUsage::enact(const Excused& entry) {
  change_gang(entry.gang, [&](Gang& gang) { gang.excused = entry.roles; });
  ++gangs_version_;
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
    if (!completion.completed) gang.set_succeeded_gone({});
  });
}

const Gang* QueueUsage::find(const std::string& key) const {
  const auto found = gangs_.find(key);
  return found == gangs_.end() ? nullptr : &found->second;
}

const Gang* QueueUsage::find_by_name(const std::string& ns, const std::string& name) const {
  const auto rank = [](const Gang* gang) {
    return std::tuple{gang->members == 0, !gang->has_group, gang->dialect->kind, gang->key};
  };
  const auto is_named = [&](const auto& each) { return each.name == name && each.ns == ns; };
  const Gang* found = nullptr;
  for (const auto& [key, gang] : gangs_) {
    if ((is_named(gang) || std::ranges::any_of(gang.inner_groups, is_named)) && (!found || rank(&gang) < rank(found)))
      found = &gang;
  }
  return found;
}

std::optional<Hold> QueueUsage::obstacle(Workload workload) const {
  const auto* gang = workload.gang();
  const auto* queue = workload.queue();
  if (auto unlisted = store_.hold_for(kinds_behind(workload))) return unlisted;
  if (!queue)
    return Hold{WaitReason::gang, gang->fault.empty() ? cat("pod group ", gang->name, " not found") : gang->fault};
  if (store_.is_yielded(Kind::queue) && (!gang || store_.is_yielded(gang->dialect->kind) || queue->exists()))
    return Hold{WaitReason::queue,
                cat("troupe stands back while Volcano's scheduler runs, and places nothing in queue ", queue->name)};
  if (gang && gang->spec.unreadable) return Hold{WaitReason::gang, cat("pod group ", gang->name, " is unreadable")};
  if (gang && !gang->spec.unreadable_mark.empty()) return Hold{WaitReason::gang, gang->spec.unreadable_mark};
  if (gang && !gang->spec.unsupported.empty()) return unsupported_gang(gang->spec.unsupported);
  tree_.update_shape();
  if (auto message = queue->obstacle(); !message.empty()) return Hold{WaitReason::queue, std::move(message)};
  if (const auto* closed = queue->closed_to(workload.ns()))
    return Hold{WaitReason::queue, cat("queue ", closed->name, " does not take namespace ", workload.ns())};
  // A gang of gangs must be no way into another namespace's queue.
  for (const auto& each : gang ? std::span{gang->declarations} : std::span<const Gang::Declaration>{}) {
    if (each.ns != gang->ns && (queue->closed_to(each.ns) || queue_for(store_, each.ns, gang->spec.queue,
                                                                       gang->spec.is_queue_optional) != queue->name))
      return Hold{WaitReason::queue, cat("its pods in namespace ", each.ns, " may not run in queue ", queue->name)};
  }
  return std::nullopt;
}

KindSet QueueUsage::kinds_defining(const Gang& gang) {
  KindSet kinds = gang.defined && !gang.dialect->has_pod_groups() ? 0 : gang.dialect->kinds();
  for (const auto& each : gang.declarations) {
    if (each.says->dialect->has_pod_groups()) kinds |= each.says->dialect->kinds();
  }
  return kinds;
}

KindSet QueueUsage::kinds_behind(Workload workload) const {
  const auto own = workload.gang() ? kinds_defining(*workload.gang()) : 0;
  if (!store_.has_queues()) return own;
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

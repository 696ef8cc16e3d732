// Which gang or queue each pod is in, and keeping the gangs as their objects and members define them.

#include "core/ledger/gang_definition.hpp"
#include "core/ledger/queue_usage.hpp"

namespace troupe {
namespace {

bool every_pod(const PodRecord&) { return true; }

/// Counts what the member says. Returns whether it is the first or the last to say so.
bool count_declaration(Gang& gang, const Pod& pod, int change) {
  auto& all = gang.declarations;
  auto same =
      std::ranges::find_if(all, [&](const auto& each) { return each.says == pod.membership && each.ns == pod.ns; });
  if (same == all.end()) same = all.insert(same, {pod.ns, pod.membership});
  same->members += change;
  if (same->members > 0) return same->members == change;
  all.erase(same);
  return true;
}

std::int32_t asking_sets_in(const PodSet& set) {
  std::int32_t count = set.topology ? 1 : 0;
  for (const auto& child : set.children) count += asking_sets_in(child);
  return count;
}

void count_parts(Gang& gang) {
  gang.asking_sets = asking_sets_in(gang.spec.root);
  gang.parts = gang.spec.root.children.empty() ? nullptr : std::make_unique<Part>(gang.spec.root);
  if (!gang.parts) return;
  for (const auto* records : {&gang.placed, &gang.finished}) {
    for (const auto* record : *records) gang.parts->count(*record, +1);
  }
  for (const auto* pod : gang.waiting) gang.parts->count_waiting(*pod, +1);
}

}  // namespace

void QueueUsage::join(PodRecord& record, Gang* former_gang) {
  const auto& pod = *record.pod;
  const auto& says = *pod.membership;
  if (record.is_placed()) ++gangs_version_;
  record.served = serves(pod);
  record.gang = nullptr;
  record.lone_in = nullptr;
  if (says.is_queue_optional) add_count(optional_queues_, says.queue, +1);
  if (pod.finished && former_members_.contains(pod.uid)) return;
  if (auto name = record.served || !says.dialect->reads_members ? gang_of_pod(store_, pod) : std::nullopt) {
    const bool stays = former_gang && former_gang->name == name->name && former_gang->ns == name->ns &&
                       former_gang->dialect->name == name->dialect->name;
    record.gang = stays ? former_gang : &gang_named(*name);
    note_member(*record.gang, pod, +1);
    if (record.gang->members == record.gang->spec.root.min && !record.gang->placed.empty()) ++gangs_version_;
    return;
  }
  if (!store_.has_queues() || !record.served || pod.finished) return;
  const auto queue = queue_for(store_, pod.ns, says.queue, says.is_queue_optional);
  if ((says.queue.empty() || says.is_queue_optional) && queue == default_queue) {
    const bool could_be_in_one = store_.is_hidden(Kind::queue) || store_.is_hidden(Kind::name_space);
    if (says.critical || pod.owner->kind == "DaemonSet" || (!store_.find<Queue>(queue) && !could_be_in_one)) return;
  }
  record.lone_in = &tree_.node(queue);
  ++record.lone_in->workloads;
}

void QueueUsage::leave(const PodRecord& before) {
  if (const auto& says = *before.pod->membership; says.is_queue_optional) add_count(optional_queues_, says.queue, -1);
  if (before.gang) {
    note_member(*before.gang, *before.pod, -1);
    drop_if_unused(*before.gang);
  }
  release(before.lone_in);
}

void QueueUsage::note_member(Gang& gang, const Pod& pod, int change) {
  if (!gang.dialect->reads_members) return;
  if (!gang.dialect->has_pod_groups()) add_count(gang.births, pod.created, change);
  if (count_declaration(gang, pod, change)) define(gang);
  if (gang.uid.empty() && !gang.births.empty()) gang.created = gang.births.begin()->first;
}

Gang& QueueUsage::gang_named(const GroupName& name) {
  const auto [entry, is_new] = gangs_.try_emplace(name.key());
  if (is_new) entry->second = {.key = entry->first, .ns = name.ns, .name = name.name, .dialect = name.dialect};
  return entry->second;
}

void QueueUsage::drop_if_unused(Gang& gang) {
  if (gang.members > 0 || gang.has_group) return;
  post(gang, -1);
  release(gang.queue);
  index(gang, {});
  gangs_.erase(gangs_.find(gang.key));
}

QueueUsage::Regrouping QueueUsage::observe(const ObjectChange& change, const Object* before, Changes& changes) {
  const auto& object = change.object;
  if (const auto* queue = std::get_if<Shared<Queue>>(&object)) return observe(*queue, !before, change.removed, changes);
  if (const auto* group = as<PodGroup>(object))
    return observe(*group, before ? as<PodGroup>(*before) : nullptr, change.removed, changes);
  if (gangs_of(object)) return observe_owner(change, before, changes);
  const auto* space = as<Namespace>(object);
  const bool redirects = space && (before ? as<Namespace>(*before)->queue : "") != (change.removed ? "" : space->queue);
  if (redirects || kind_of(object) == Kind::priority_class) review_groups(changes);
  return redirects ? Regrouping{every_pod} : nullptr;
}

QueueUsage::Regrouping QueueUsage::observe(const Shared<Queue>& queue, bool is_new, bool is_removed, Changes& changes) {
  if (is_removed) tree_.remove(queue->name);
  if (is_removed || tree_.put(queue)) {
    changes.kinds |= change::queues;
    ++gangs_version_;
  }
  if (!is_new && !is_removed) return nullptr;
  for (auto& [key, gang] : gangs_) {
    if (gang.spec.is_queue_optional && gang.spec.queue == queue->name) redefine(gang, changes);
  }
  return queue->name == default_queue || optional_queues_.contains(queue->name) ? Regrouping{every_pod} : nullptr;
}

QueueUsage::Regrouping QueueUsage::observe(const PodGroup& group, const PodGroup* before, bool is_removed,
                                           Changes& changes) {
  if (before && !is_removed && before->uid == group.uid && before->spec == group.spec &&
      !store_.is_yielded(group.dialect->kind))
    return nullptr;
  // It may have joined a gang of gangs, left one, or come after pods that had bundled it.
  const GroupName own{group.dialect, group.ns, group.name};
  std::vector<Gang*> gangs{&gang_named(own)};
  for (const auto* each : {before, &group}) {
    if (each && group.dialect->reads_members) gangs.push_back(&gang_named(gang_of_group(store_, own, each)));
  }
  const auto bundle = bundles_.find(own.key());
  if (const auto found = bundle == bundles_.end() ? gangs_.end() : gangs_.find(bundle->second); found != gangs_.end())
    gangs.push_back(&found->second);
  std::ranges::sort(gangs, {}, &Gang::key);
  gangs.erase(std::ranges::unique(gangs).begin(), gangs.end());
  const bool may_move =
      gangs.size() > 1 && std::ranges::any_of(gangs, [](const Gang* gang) { return gang->members > 0; });
  for (auto* gang : gangs) {
    redefine(*gang, changes);
    drop_if_unused(*gang);
  }
  if (!may_move) return nullptr;
  return [ns = group.ns](const PodRecord& record) { return record.gang && record.pod->ns == ns; };
}

QueueUsage::Regrouping QueueUsage::observe_owner(const ObjectChange& change, const Object* before, Changes& changes) {
  const OwnedGangs none;
  const auto& was = before ? *gangs_of(*before) : none;
  const auto& is = change.removed ? none : *gangs_of(change.object);
  if (was == is) return nullptr;
  const auto key = cat(info_of(kind_of(change.object)).name, "/", key_of(change.object));
  std::vector<Gang*> gangs;
  for (auto each = owned_.lower_bound({key, ""}); each != owned_.end() && each->first == key; ++each)
    gangs.push_back(&gangs_.at(each->second));
  for (auto* gang : gangs) redefine(*gang, changes);
  if ((was.min_of_all > 0) == (is.min_of_all > 0) && (gangs.empty() || was.entries == is.entries)) return nullptr;
  const auto identity = ObjectIdentity::of(change.object);
  return [ns = std::string{identity.ns}, name = std::string{identity.name}](const PodRecord& record) {
    const auto& pod = *record.pod;
    return pod.ns == ns && (pod.owner->name == name || pod.membership->declared->owner == name);
  };
}

void QueueUsage::review_groups(Changes& changes) {
  changes.kinds |= change::queues;
  for (auto& [key, gang] : gangs_) {
    define(gang);
    changes.workloads.push_back(key);
  }
}

void QueueUsage::redefine(Gang& gang, Changes& changes) {
  changes.workloads.push_back(gang.key);
  // Its placed members may stop counting in its queue, as if they had begun to terminate.
  changes.kinds |= change::gangs | (gang.placed.empty() ? change::none : change::pod_leaving);
  for (const auto* member : gang.placed) changes.note(change::victims, *member->row);
  define(gang);
}

void QueueUsage::define(Gang& gang) {
  auto definition = definition_of(store_, gang);
  const bool is_defined = definition.group.has_value();
  auto group = std::move(definition.group).value_or(PodGroup{.dialect = gang.dialect});
  auto* queue =
      is_defined ? &tree_.node(queue_for(store_, gang.ns, group.spec.queue, group.spec.is_queue_optional)) : nullptr;
  post(gang, -1);
  const bool is_new = !gang.defined || gang.uid != group.uid;
  // While Volcano's scheduler runs, it decides admission.
  gang.admitted =
      is_new || store_.is_yielded(gang.dialect->kind) ? group.status.admitted : gang.admitted && queue == gang.queue;
  if (is_new) {
    gang.completed = group.status.completed;
    gang.is_unfit = gang.is_releasable = false;
    gang.set_succeeded_gone({});
    gang.excused = {};
  }
  gang.defined = is_defined;
  gang.has_group = definition.has_group;
  gang.fault = std::move(definition.fault);
  gang.inner_groups = std::move(definition.inner_groups);
  gang.dialect = group.dialect;
  gang.uid = group.uid;
  gang.created = group.uid.empty() && !gang.births.empty() ? gang.births.begin()->first : group.created;
  gang.spec = std::move(group.spec);
  gang.min_resources = tree_.names().resources_of(gang.spec.min_resources);
  const auto* level = store_.find<PriorityLevel>(gang.spec.priority_class);
  gang.class_priority = level && !gang.spec.priority ? level->value : gang.spec.priority;
  gang.class_never_preempts = gang.spec.never_preempts || (level && level->never_preempts);
  index(gang, std::move(definition.owner));
  count_parts(gang);
  if (queue) ++queue->workloads;
  release(std::exchange(gang.queue, queue));
  post(gang, +1);
  if (!gang.placed.empty()) ++gangs_version_;
}

/// Files the gang under the objects whose changes it must follow, and that do not lead to it by themselves.
void QueueUsage::index(Gang& gang, std::string owner) {
  const auto entry = [&] {
    return std::pair{cat(info_of(gang.dialect->owner_kind).name, "/", gang.ns, "/", gang.owner), gang.key};
  };
  if (!gang.owner.empty()) owned_.erase(entry());
  gang.owner = std::move(owner);
  if (!gang.owner.empty()) owned_.insert(entry());
  for (const auto& key : std::exchange(gang.bundled, {})) {
    if (const auto bundle = bundles_.find(key); bundle != bundles_.end() && bundle->second == gang.key)
      bundles_.erase(bundle);
  }
  for (const auto& [ns, says, members] : gang.declarations) {
    if (says->dialect->has_pod_groups() && !gang.dialect->has_pod_groups())
      bundles_[gang.bundled.emplace_back(GroupName{says->dialect, ns, says->group}.key())] = gang.key;
  }
}

std::string QueueUsage::gang_key_of(const PodGroup& group) const {
  const GroupName own{group.dialect, group.ns, group.name};
  if (!group.dialect->reads_members) return own.key();
  const auto bundle = bundles_.find(own.key());
  return bundle == bundles_.end() ? gang_of_group(store_, own, &group).key() : bundle->second;
}

void QueueUsage::release(QueueNode* queue) {
  if (queue && --queue->workloads == 0) tree_.drop_if_unused(std::string{queue->name});
}

}  // namespace troupe

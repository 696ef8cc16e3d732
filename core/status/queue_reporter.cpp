#include "core/status/queue_reporter.hpp"

#include "core/planning/blocker.hpp"
#include "core/status/runs.hpp"

namespace troupe {
namespace {

/// Its own first, if it has one.
std::vector<const PodGroup*> groups_of(const Ledger& ledger, const Gang& gang) {
  std::vector<const PodGroup*> groups;
  if (gang.has_group) groups.push_back(ledger.store().find_group({gang.dialect, gang.ns, gang.name}));
  for (const auto& name : gang.inner_groups) groups.push_back(ledger.store().find_group(name));
  std::erase(groups, nullptr);
  return groups;
}

/// What its PodGroup or its owner has on record.
GroupStatus recorded_status(const Ledger& ledger, const Gang& gang) {
  if (gang.has_group) return groups_of(ledger, gang).front()->status;
  const auto* owner =
      gang.owner.empty() ? nullptr : ledger.store().find_gangs(gang.dialect->owner_kind, gang.ns, gang.owner);
  return {.succeeded = owner ? owner->succeeded : 0};
}

/// Narrows the state of a gang of gangs to one of its PodGroups.
GangState state_of_inner(const Gang& gang, const PodGroup& group, const GangState& whole) {
  const Part* own = gang.parts.get();
  gang.parts->for_each_part([&](const Part& part) {
    if (part.set().group_ns == group.ns && part.name() == group.name) own = &part;
  });
  GangState state{.phase = whole.phase, .is_preempted = whole.is_preempted};
  for (const auto* records : {&gang.placed, &gang.finished}) {
    for (const auto* record : *records) {
      if (!gang.parts->part_of(*record->pod).is_within(*own)) continue;
      const auto phase = record->pod->phase;
      ++state.members;
      state.placed += record->is_placed() ? 1 : 0;
      state.running += phase == PodPhase::running ? 1 : 0;
      state.succeeded += phase == PodPhase::succeeded ? 1 : 0;
      state.failed += phase == PodPhase::failed ? 1 : 0;
    }
  }
  state.members += static_cast<std::int32_t>(own->waiting().size());
  if (own->is_complete() || whole.phase == GangPhase::completed) return state;
  state.unplaced = own->fewest_to_complete();
  state.phase = state.placed > 0 ? GangPhase::unknown : GangPhase::pending;
  state.detail = whole.detail.empty() ? std::string{gang_not_ready} : whole.detail;
  return state;
}

/// What is wrong with the queue's spec, in itself or for these nodes.
std::string fault_of(const QueueTree& tree, const QueueNode& queue) {
  std::vector<std::string> faults;
  if (!queue.fault.empty()) faults.push_back(queue.fault);
  for (ResourceId id = pod_slots + 1; id < tree.names().count() && tree.allocatable() != Resources{}; ++id) {
    const auto& name = tree.names().name_of(id);
    const bool has_limit = queue.guarantee[id] > 0 || queue.capability.contains(id) || queue.deserved.contains(id);
    if (has_limit && tree.allocatable()[id] == 0) {
      faults.push_back(cat("it has a limit on ", name, ", which no node has"));
    } else if (queue.guarantee[id] > 0 && tree.root().committed_when_empty[id] > tree.total()[id]) {
      faults.push_back(cat("the usable nodes cannot cover its guarantee of ", name,
                           queue.guarantee[id] > tree.total()[id] ? "" : " beside those of the other queues"));
    }
  }
  return join(faults, "; ");
}

}  // namespace

void QueueReporter::note(const LogEntry& entry, const Changes& changes) {
  const auto& usage = ledger_.queues();
  admitter_.note(changes);
  are_queues_urgent_ |= (changes.kinds & change::queues) != 0;
  are_groups_stale_ |= (changes.kinds & change::queues) != 0;
  for (const auto& key : changes.workloads) {
    const auto* gang = usage.find(key);
    if (!gang) {
      details_.erase(key);
      known_.erase(key);
      continue;
    }
    unreviewed_.insert(key);
    groups_.insert(key);
  }
  const auto* change = std::get_if<ObjectChange>(&entry);
  const bool has_queues = !reported_.empty() || (change && kind_of(change->object) == Kind::queue) ||
                          std::holds_alternative<ClusterAccess>(entry);
  queues_changed_ |= has_queues && (changes.kinds != 0 || !changes.workloads.empty() ||
                                    (change && kind_of(change->object) == Kind::queue));
  if (std::holds_alternative<ClusterAccess>(entry)) {
    // The names that troupe serves may have changed.
    foreign_.clear();
    ledger_.store().for_each<Command>(
        [&](const Command& command) { commands_.push_back({Shared<Command>{command}, !writes_queues()}); });
  }
  if (!change) return;
  if (kind_of(change->object) == Kind::command && writes_queues()) commands_.push_back(*change);
  const auto* group = as<PodGroup>(change->object);
  if (!group) return;
  const auto key = usage.gang_key_of(*group);
  groups_.insert(key);
  if (!change->removed) return;
  removed_.push_back({*change});
  known_.erase(key);
  foreign_.erase(key);
}

void QueueReporter::note_detail(const std::string& gang, Shared<std::string> detail) {
  const auto* known = ledger_.queues().find(gang);
  if (!known) return;
  groups_.insert(gang);
  if (detail->empty()) {
    details_.erase(gang);
  } else {
    details_[gang] = std::move(detail);
  }
}

void QueueReporter::review(const Gang& gang, const std::function<void(LogEntry)>& append) {
  if (gang.members > 0) gang.foreign == gang.members ? void(foreign_.insert(gang.key)) : void(foreign_.erase(gang.key));
  if (known_.insert(gang.key).second) {
    const auto status = recorded_status(ledger_, gang);
    if (auto recalled = recall_run(gang, status)) append(std::move(*recalled));
    if (auto recalled = recall_succeeded(gang, status)) append(std::move(*recalled));
  }
  if (auto due = review_run(gang)) append(std::move(*due));
  // A gang with bound members has left Inqueue, so it must be admitted again if it loses them.
  if (gang.admitted && std::cmp_greater(gang.placed.size(), gang.assumed)) append(Enqueued{gang.key, false});
}

void QueueReporter::review(const std::function<void(LogEntry)>& append) {
  const auto& usage = ledger_.queues();
  const auto changed = std::exchange(unreviewed_, {});
  std::vector<const Gang*> gangs;
  for (const auto& key : std::set(changed.begin(), changed.end())) {
    if (const auto* gang = usage.find(key); gang && gang->defined) review(*gangs.emplace_back(gang), append);
  }
  admitter_.review(gangs, [this](const Gang& gang) { return is_ours(gang); }, append);
  if (!std::exchange(are_groups_stale_, false)) return;
  for (const auto& [name, queue] : usage.tree().nodes()) {
    for (const auto* gang : queue.applicants) groups_.insert(gang->key);
  }
}

WallTime QueueReporter::review_past_use(WallTime now, const std::function<void(LogEntry)>& append) {
  auto [entry, has_news] = decayed_uses_.review(now);
  if (entry) append(std::move(*entry));
  queues_changed_ |= has_news;
  return decayed_uses_.next();
}

QueueUpdates QueueReporter::take_queue_updates(bool only_urgent) {
  QueueUpdates updates{.commands = std::exchange(commands_, {})};
  if (only_urgent && !are_queues_urgent_ && updates.commands.empty()) return updates;
  are_queues_urgent_ = false;
  if (!std::exchange(queues_changed_, false)) return updates;
  auto& tree = ledger_.queues().tree();
  tree.update_shares();
  std::map<std::string, QueueReport> reports;
  for (const auto& [name, queue] : tree.nodes()) {
    if (!queue.exists() || !writes_queues()) continue;
    auto& report = reports[name] = report_on(tree, queue);
    report.decayed_use = decayed_uses_.to_keep(name);
    if (const auto before = reported_.extract(name); !before || before.mapped() != report)
      updates.queues.push_back(report);
  }
  for (const auto& [name, report] : std::exchange(reported_, std::move(reports))) updates.removed.push_back(name);
  return updates;
}

GroupUpdates QueueReporter::take_group_updates(bool only_urgent) {
  GroupUpdates updates{std::exchange(removed_, {})};
  const auto stored = [&](const PodGroup& group) {
    return *ledger_.store().find(group.dialect->kind, cat(group.ns, "/", group.name));
  };
  for (const auto& key : std::exchange(groups_, {})) {
    const auto* gang = ledger_.queues().find(key);
    if (!gang || !gang->defined) continue;
    // Reported as removed, so that a write that is being retried is dropped.
    const auto groups = groups_of(ledger_, *gang);
    for (const auto* group : is_ours(*gang) ? std::span<const PodGroup* const>{} : groups)
      updates.groups.push_back({{stored(*group), true}});
    // The phase would flicker while binds are in flight. The gang is reported when they finish.
    if (!is_ours(*gang) || gang->assumed > 0) continue;
    const bool lacks_pods = gang->members < gang->spec.root.min && !gang->completed;
    // The gang is about to be tried, and is reported after that.
    if (!lacks_pods && gang->phase() == GangPhase::inqueue && !gang->waiting.empty() && !details_.contains(key))
      continue;
    if (only_urgent && !lacks_pods) {
      groups_.insert(key);
      continue;
    }
    const auto state = groups.empty() ? GangState{} : state_of(*gang);
    for (const auto* group : groups) {
      const bool is_own = gang->has_group && group == groups.front();
      updates.groups.push_back({{stored(*group)},
                                is_own ? state : state_of_inner(*gang, *group, state),
                                is_own ? flaws_of(*gang, *group) : group->flaws});
    }
  }
  return updates;
}

bool QueueReporter::writes_queues() const {
  const auto& access = ledger_.store().access();
  return ((access.hidden | access.absent | access.yielded) & queue_usage_kinds) == 0;
}

bool QueueReporter::is_ours(const Gang& gang) const {
  // Until it has a pod, nothing says whose it is.
  if (gang.dialect->reads_members) return gang.members > 0;
  return !foreign_.contains(gang.key) && (!gang.dialect->needs_admission || writes_queues());
}

GangState QueueReporter::state_of(const Gang& gang) const {
  GangState state{gang.phase(), gang.members, gang.running, gang.succeeded, gang.failed, gang.shortfall().size()};
  state.placed = static_cast<std::int32_t>(gang.placed.size());
  state.is_preempted = gang.preempted > 0 && gang.placed.empty();
  for (const auto& [role, gone] : gang.succeeded_gone) state.members += gone;
  const auto missing = gang.shortfall_of_members();
  if (missing.size() > 0) state.lack = missing.members > 0 ? GangState::Lack::members : GangState::Lack::roles;
  const auto detail = details_.find(gang.key);
  if (gang.members == 0) {
    // Operators create no pods while the PodGroup is Pending, so the reason must go on the PodGroup.
    if (!gang.spec.unsupported.empty()) state.detail = unsupported_gang(gang.spec.unsupported).message;
    const auto blocker = gang.may_be_tried() ? std::nullopt : blocker_before_nodes(ledger_, Workload{gang});
    if (blocker && state.phase == GangPhase::pending) {
      state.detail = condition_for(ledger_, Workload{gang}, *blocker).message;
      state.lack = GangState::Lack::resources;
    }
  } else if (!gang.is_met() && state.phase != GangPhase::completed) {
    if (detail != details_.end()) state.detail = *detail->second;
    if (gang.waiting.empty()) state.detail = "pod group is not ready";
  }
  return state;
}

std::vector<Flaw> QueueReporter::flaws_of(const Gang& gang, const PodGroup& group) const {
  auto flaws = group.flaws;
  if (auto unknown = unknown_queue_flaw(ledger_.store(), gang.spec.queue, gang.spec.is_queue_optional))
    flaws.push_back(std::move(*unknown));
  if (!gang.spec.priority_class.empty() && !gang.class_priority && !ledger_.store().is_hidden(Kind::priority_class))
    flaws.push_back({Flaw::Sort::invalid, cat("there is no PriorityClass ", in_quotes(gang.spec.priority_class),
                                              ", so it has the priority of its highest member")});
  return flaws;
}

std::optional<Flaw> unknown_queue_flaw(const ObjectStore& store, const std::string& queue, bool is_optional) {
  if (!is_optional || queue == default_queue || store.find<Queue>(queue) || store.is_hidden(Kind::queue))
    return std::nullopt;
  return Flaw{Flaw::Sort::unknown_queue,
              cat("there is no Queue ", in_quotes(queue), ", so it runs as if it named none")};
}

QueueReport report_on(const QueueTree& tree, const QueueNode& queue) {
  const auto& names = tree.names();
  return {queue.object,
          queue.parent ? queue.parent->name : "",
          {{queue.phases.begin(), queue.phases.end()}, names.amounts_of(queue.placed_in_subtree())},
          names.amounts_of(queue.used),
          names.amounts_of(queue.demand),
          names.amounts_of(queue.fair),
          queue.ratio().value(),
          fault_of(tree, queue)};
}

}  // namespace troupe

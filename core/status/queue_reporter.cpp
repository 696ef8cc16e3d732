#include "core/status/queue_reporter.hpp"

#include "core/planning/blocker.hpp"
#include "core/status/runs.hpp"

namespace troupe {
namespace {

/// The gang's PodGroup, which must exist.
const Object& group_of(const Ledger& ledger, const Gang& gang) {
  return *ledger.store().find(gang.dialect->kind, cat(gang.ns, "/", gang.name));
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
  const auto key = gang_key(*group->dialect, group->ns, group->name);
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
    const auto& status = as<PodGroup>(group_of(ledger_, gang))->status;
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
  for (const auto& key : std::exchange(groups_, {})) {
    const auto* gang = ledger_.queues().find(key);
    if (!gang || !gang->defined) continue;
    // Reported as removed, so that a write that is being retried is dropped.
    if (!is_ours(*gang)) updates.groups.push_back({{group_of(ledger_, *gang), true}});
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
    updates.groups.push_back({{group_of(ledger_, *gang)}, state_of(*gang), flaws_of(*gang)});
  }
  return updates;
}

bool QueueReporter::writes_queues() const {
  const auto& access = ledger_.store().access();
  return ((access.hidden | access.absent | access.yielded) & queue_usage_kinds) == 0;
}

bool QueueReporter::is_ours(const Gang& gang) const {
  return !foreign_.contains(gang.key) && (!gang.dialect->needs_admission || writes_queues());
}

GangState QueueReporter::state_of(const Gang& gang) const {
  GangState state{gang.phase(), gang.members, gang.running, gang.succeeded, gang.failed, gang.shortfall().size()};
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

std::vector<Flaw> QueueReporter::flaws_of(const Gang& gang) const {
  auto flaws = as<PodGroup>(group_of(ledger_, gang))->flaws;
  if (!gang.spec.priority_class.empty() && !gang.class_priority && !ledger_.store().is_hidden(Kind::priority_class))
    flaws.push_back({false, cat("there is no PriorityClass ", in_quotes(gang.spec.priority_class),
                                ", so it has the priority of its highest member")});
  return flaws;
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

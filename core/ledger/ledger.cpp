#include "core/ledger/ledger.hpp"

#include <stdexcept>

namespace troupe {
namespace {

bool looks_the_same_to_plugins(const Pod& a, const Pod& b) {
  return a.demand == b.demand && a.constraints == b.constraints && a.labels == b.labels && a.owner == b.owner &&
         a.membership == b.membership;
}

ChangeKinds differences(const Node& before, const Node& after) {
  ChangeKinds kinds = 0;
  if (before.allocatable != after.allocatable) kinds |= change::node_resized;
  if (before.labels != after.labels) kinds |= change::node_relabelled;
  if (before.taints != after.taints || before.unschedulable != after.unschedulable) kinds |= change::node_retainted;
  return kinds;
}

/// By Kind.
constexpr std::array change_by_kind{
    change::none,
    change::none,
#define TROUPE_KIND(kind, Type, wakes, ...) change::wakes,
#include "core/model/kinds.inc"
};

PodState pod_state_of(const PodRecord& record) {
  if (record.pod->terminating) return PodState::none;
  if (record.row) return record.assumed() ? PodState::assumed : PodState::bound;
  if (record.nominated) return PodState::nominated;
  return record.waiting() ? PodState::waiting : PodState::none;
}

void note_gang(const PodRecord& record, Changes& changes) {
  if (record.gang && (changes.gangs.empty() || changes.gangs.back() != record.gang->key))
    changes.gangs.push_back(record.gang->key);
}

bool stands_the_same_in_its_gang(const PodRecord& a, const PodRecord& b) {
  return a.gang == b.gang && a.pod_state == b.pod_state && a.pod->phase == b.pod->phase && a.pod->gated == b.pod->gated;
}

/// `left` is the row that `before` had.
void note_move(bool looks_the_same, const Shared<Pod>& before, std::optional<NodeId> left, const PodRecord& after,
               Changes& changes) {
  if (!looks_the_same || left != after.row) {
    if (left) changes.note(change::pod_left, *left, before);
    if (after.row) changes.note(change::pod_placed, *after.row, after.pod);
  } else if (left && before->terminating != after.pod->terminating) {
    changes.note(after.pod->terminating ? change::pod_leaving : change::pod_placed, *left, after.pod);
  }
}

Pod as_evicting(Pod pod) {
  pod.terminating = true;
  pod.preempted = true;
  return pod;
}

}  // namespace

void Ledger::apply(const LogEntry& entry, Changes& changes) {
  ++sequence_;
  ++version_;
  std::visit([&](const auto& held) { enact(held, changes); }, entry);
}

Changes Ledger::apply(const LogSpan& span) {
  if (span.from != sequence_) {
    throw std::logic_error{cat("the log resumes at ", span.from, " but the ledger is at ", sequence_)};
  }
  Changes changes;
  for (const auto& entry : *span.entries) apply(entry, changes);
  sequence_ = span.to;
  // Until they are counted again, every change to a pod would pass for one that moves a quota.
  quotas();
  return changes;
}

LogSpan Ledger::snapshot() const {
  std::vector<LogEntry> entries;
  entries.emplace_back(store_.access());
  entries.emplace_back(QuotaDate{quotas_.date()});
  entries.emplace_back(reserved_);
  entries.emplace_back(Completion{.former_members = queues_.former_members()});
  nodes_.all().for_each([&](NodeId row) { entries.emplace_back(ObjectChange{nodes_.node(row)}); });
  for (auto& object : store_.all()) entries.emplace_back(ObjectChange{std::move(object)});
  std::vector<const PodRecord*> records;
  records.reserve(pods_.size());
  for (const auto& [uid, record] : pods_) records.push_back(&record);
  std::ranges::sort(records, {}, &PodRecord::changed_at);
  for (const auto* record : records) {
    const auto& uid = record->pod->uid;
    const auto evicting = evicting_.find(uid);
    entries.emplace_back(ObjectChange{evicting == evicting_.end() ? record->pod : evicting->second});
    if (record->assumed()) {
      const auto volumes = volumes_.promised_to(uid);
      entries.emplace_back(Assignment{uid, nodes_.name(*record->row), {volumes.begin(), volumes.end()}});
    }
    if (record->nominated) entries.emplace_back(Nomination{uid, nodes_.name(*record->nominated)});
    if (evicting != evicting_.end()) entries.emplace_back(Evicting{uid});
  }
  for (const auto& [key, gang] : queues_.gangs()) {
    if (gang.dialect->needs_admission) entries.emplace_back(Enqueued{key, gang.admitted});
    if (!gang.is_lone()) entries.emplace_back(Completion{key, gang.completed});
  }
  return {.from = 0, .to = sequence_, .entries = std::move(entries)};
}

const QuotaUsage& Ledger::quotas() const {
  if (!quotas_.rebuild()) return quotas_;
  nodes_.all().for_each([&](NodeId row) { quotas_.count(*nodes_.node(row), +1); });
  for (const auto& [uid, record] : pods_) {
    quotas_.count_request(*record.pod, +1);
    if (record.row) quotas_.count_assigned(*record.pod, +1);
    if (record.pod_state == PodState::nominated) quotas_.count_nominee(*record.pod, +1);
  }
  return quotas_;
}

const PodRecord* Ledger::find_pod(std::string_view uid) const {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? nullptr : &found->second;
}

std::string_view Ledger::nomination_of(std::string_view uid) const {
  const auto* record = nodes_.nominated().empty() ? nullptr : find_pod(uid);
  return record && record->nominated ? nodes_.name(*record->nominated) : std::string_view{};
}

PodRecord* Ledger::record_of(std::string_view uid) {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? nullptr : &found->second;
}

void Ledger::enact(const ObjectChange& change, Changes& changes) {
  const auto& [object, removed] = change;
  if (const auto* pod = std::get_if<Shared<Pod>>(&object)) {
    removed ? remove_pod((*pod)->uid, changes) : observe_pod(*pod, changes);
  } else if (const auto* node = std::get_if<Shared<Node>>(&object)) {
    removed ? remove_node(**node, changes) : put_node(*node, changes);
  } else {
    std::optional<Object> before;
    if (const auto* known = store_.find(kind_of(object), key_of(object))) volumes_.index(before.emplace(*known), false);
    store_.apply(change);
    if (queues_.observe(change, before ? &*before : nullptr, changes)) regroup(changes);
    quotas_.observe(change, before ? &*before : nullptr, changes);
    if (!removed) volumes_.index(object, true);
    if (kind_of(object) == Kind::name_space) selector_counts_.namespaces_changed();
    changes.kinds |= change_by_kind.at(object.index());
  }
}

void Ledger::enact(const Assignment& assignment, Changes& changes) {
  auto* record = record_of(assignment.uid);
  if (!record || record->row || record->pod->finished) return;
  changes.note(change::pod_placed, occupy(*record, assignment.node), record->pod);
  drop_nomination(*record, changes);
  volumes_.promise(assignment.uid, assignment.node, assignment.volumes);
  update_pod_state(*record, &changes);
}

void Ledger::enact(const Forget& forget, Changes& changes) {
  auto* record = record_of(forget.uid);
  if (!record || !record->assumed()) return;
  changes.note(change::pod_left | change::quotas, vacate(*record), record->pod);
  release_volumes(forget.uid, changes);
  update_pod_state(*record, &changes);
}

void Ledger::enact(const Nomination& nomination, Changes& changes) {
  auto* record = record_of(nomination.uid);
  if (!record || !record->waiting() || nomination_of(nomination.uid) == nomination.node) return;
  drop_nomination(*record, changes);
  if (!nomination.node.empty()) {
    record->nominated = nodes_.add_nominee(nomination.node, *record->pod);
    changes.note(change::pod_placed, *record->nominated, record->pod);
  }
  update_pod_state(*record, &changes);
}

void Ledger::enact(const Enqueued& enqueued, Changes& changes) {
  queues_.admit(enqueued.gang, enqueued.admitted);
  changes.gangs.push_back(enqueued.gang);
}

void Ledger::enact(const Completion& completion, Changes& changes) {
  queues_.complete(completion);
  for (const auto& uid : completion.former_members) {
    auto* record = record_of(uid);
    if (!record) continue;
    uncount(*record);
    enrol(*record);
  }
  if (!completion.gang.empty()) changes.gangs.push_back(completion.gang);
  if (!completion.former_members.empty()) changes.kinds |= change::gangs;
}

void Ledger::enact(const Evicting& entry, Changes& changes) {
  const auto* record = record_of(entry.uid);
  if (!record || !evicting_.try_emplace(entry.uid, record->pod).second) return;
  put_pod(as_evicting(*record->pod), changes);
}

void Ledger::enact(const EvictionFailed& failed, Changes& changes) {
  if (const auto entry = evicting_.extract(failed.uid)) put_pod(entry.mapped(), changes);
}

void Ledger::enact(const ClusterAccess& access, Changes& changes) {
  store_.set_access(access);
  quotas_.forget(changes);
  queues_.review_groups(changes);
  regroup(changes);
  selector_counts_.namespaces_changed();
  changes.kinds |= change::access | change::namespaces | change::storage;
}

void Ledger::put_node(const Shared<Node>& node, Changes& changes) {
  const auto known = nodes_.find(node->name);
  const auto kinds = known ? differences(*nodes_.node(*known), *node) : change::node_added;
  if (known) count(*nodes_.node(*known), -1);
  count(*node, +1);
  changes.note(kinds, nodes_.put(node));
}

void Ledger::remove_node(const Node& node, Changes& changes) {
  if (const auto row = nodes_.find(node.name)) {
    count(*nodes_.node(*row), -1);
    nodes_.remove(*row);
    changes.note(change::node_removed, *row);
  }
}

void Ledger::observe_pod(const Shared<Pod>& pod, Changes& changes) {
  const auto evicting = evicting_.find(pod->uid);
  if (evicting == evicting_.end()) {
    put_pod(pod, changes);
    return;
  }
  evicting->second = pod;
  put_pod(as_evicting(*pod), changes);
}

void Ledger::put_pod(const Shared<Pod>& pod, Changes& changes) {
  PodRecord record{.pod = pod, .changed_at = sequence_};
  PodRecord before;
  if (const auto known = pods_.find(pod->uid); known != pods_.end()) {
    if (known->second.pod.get() == pod.get()) return;
    before = std::move(known->second);
    pods_.erase(known);
    uncount(before);
  }
  const bool same = before.changed_at != 0 && looks_the_same_to_plugins(*before.pod, *pod);
  if (same) record.changed_at = before.changed_at;
  quotas_.replace_request(before.changed_at != 0 ? before.pod.get() : nullptr, pod.get(), changes);

  // An update that was under way before the bind does not end the assumption.
  const auto node = pod->node.empty() && before.assumed() ? nodes_.name(*before.row) : pod->node;
  const auto left = before.row;
  // The new state goes in before the old comes out, so that the row of a deleted node is not freed in between.
  if (!node.empty() && !pod->finished) occupy(record, node);
  if (before.nominated && record.waiting()) record.nominated = nodes_.add_nominee(nodes_.name(*before.nominated), *pod);
  if (left) vacate(before);
  if (before.nominated && same && record.nominated) {
    nodes_.remove_nominee(*before.nominated, *before.pod);
  } else {
    drop_nomination(before, changes);
  }
  if (!record.assumed()) release_volumes(pod->uid, changes);

  note_move(same, before.pod, left, record, changes);
  enrol(record);
  if (!same || !stands_the_same_in_its_gang(before, record)) {
    note_gang(before, changes);
    note_gang(record, changes);
    if (before.gang && before.pod->phase == PodPhase::succeeded) changes.kinds |= change::gangs;
  }
  if (before.gang) queues_.tidy(*before.gang);
  pods_.emplace(pod->uid, std::move(record));
}

void Ledger::remove_pod(const std::string& uid, Changes& changes) {
  auto known = pods_.extract(uid);
  if (!known) return;
  auto& record = known.mapped();
  quotas_.replace_request(record.pod.get(), nullptr, changes);
  if (record.row) changes.note(change::pod_left, vacate(record), record.pod);
  drop_nomination(record, changes);
  release_volumes(uid, changes);
  evicting_.erase(uid);
  queues_.forget_former_member(uid);
  uncount(record);
  note_gang(record, changes);
  if (!record.gang) return;
  if (record.pod->phase == PodPhase::succeeded) changes.kinds |= change::gangs;
  queues_.tidy(*record.gang);
}

void Ledger::enrol(PodRecord& record) {
  record.served = queues_.serves(*record.pod);
  record.gang = queues_.gang_for(*record.pod);
  record.pod_state = pod_state_of(record);
  count_pod_state(record, +1);
}

void Ledger::uncount(PodRecord& record) { count_pod_state(record, -1); }

void Ledger::count_pod_state(const PodRecord& record, int change) {
  queues_.count(record.gang, *record.pod, record.pod_state, record.served, change);
  if (record.pod_state == PodState::nominated) quotas_.count_nominee(*record.pod, change);
}

void Ledger::count(const Node& node, int change) {
  queues_.count(node, change);
  quotas_.count(node, change);
}

void Ledger::update_pod_state(PodRecord& record, Changes* changes) {
  uncount(record);
  record.pod_state = pod_state_of(record);
  count_pod_state(record, +1);
  if (changes) note_gang(record, *changes);
}

void Ledger::regroup(Changes& changes) {
  std::vector<const PodRecord*> moved;
  for (auto& [uid, record] : pods_) {
    const auto* before = record.gang;
    const bool was_served = record.served;
    uncount(record);
    enrol(record);
    if (before == record.gang && was_served == record.served) continue;
    moved.push_back(&record);
    note_gang(record, changes);
    if (!before) continue;
    changes.gangs.push_back(before->key);
    queues_.tidy(*before);
  }
  std::ranges::sort(moved, {}, &PodRecord::changed_at);
  for (const auto* record : moved) changes.regrouped.push_back(record->pod->uid);
}

void Ledger::reserve(const Pod& pod, NodeId row, int change) {
  quotas();
  quotas_.count_nominee(pod, change);
  if (change > 0) {
    nodes_.add_nominee(nodes_.name(row), pod);
  } else {
    nodes_.remove_nominee(row, pod);
  }
  ++version_;
}

NodeId Ledger::occupy(PodRecord& record, const std::string& node) {
  record.row = nodes_.add_pod(node, *record.pod);
  count(record, +1);
  return *record.row;
}

NodeId Ledger::vacate(PodRecord& record) {
  count(record, -1);
  const auto row = *std::exchange(record.row, std::nullopt);
  nodes_.remove_pod(row, *record.pod);
  return row;
}

void Ledger::count(const PodRecord& record, std::int32_t change) {
  const auto& pod = *record.pod;
  selector_counts_.count(pod, *record.row, change);
  placed_terms_.count(pod, *record.row, change);
  volumes_.count(pod, *record.row, change);
  quotas_.count_assigned(pod, change);
  add_count(priorities_, pod.priority, change);
  if (pod.terminating && change > 0) leaving_.insert(&pod);
  if (pod.terminating && change < 0) leaving_.erase(&pod);
  placed_count_ += change;
  if (record.assumed()) assumed_count_ += change;
  ++version_;
}

void Ledger::drop_nomination(PodRecord& record, Changes& changes) {
  const auto row = std::exchange(record.nominated, std::nullopt);
  if (!row) return;
  if (row != record.row) changes.note(change::pod_left | change::quotas, *row, record.pod);
  nodes_.remove_nominee(*row, *record.pod);
}

void Ledger::release_volumes(const std::string& uid, Changes& changes) {
  if (!volumes_.release(uid).empty()) changes.kinds |= change::storage;
}

}  // namespace troupe

#include "core/ledger/ledger.hpp"

#include <stdexcept>

#include "core/ledger/run_time.hpp"
#include "core/model/pod_life.hpp"

namespace troupe {
namespace {

bool looks_the_same_to_plugins(const Pod& a, const Pod& b) {
  return a.demand == b.demand && a.constraints == b.constraints && a.labels == b.labels && a.owner == b.owner &&
         a.membership == b.membership;
}

ChangeKinds differences(const Node& before, const Node& after) {
  ChangeKinds kinds = 0;
  if (before.allocatable != after.allocatable) kinds |= change::node_resized;
  if (before.labels != after.labels || before.features != after.features) kinds |= change::node_relabelled;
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

/// A lone pod that only runs or ends is of no interest to the pending queue.
void note_workload(const PodRecord& record, Changes& changes) {
  if (!record.gang && (!record.lone_in || (record.state != PodState::assumed && !record.waiting()))) return;
  const auto& key = Workload{record}.key();
  if (changes.workloads.empty() || changes.workloads.back() != key) changes.workloads.push_back(key);
}

bool counts_the_same(const PodRecord& a, const PodRecord& b) {
  return a.gang == b.gang && a.lone_in == b.lone_in && a.state == b.state && a.pod->phase == b.pod->phase &&
         a.pod->gated == b.pod->gated && a.pod->goes_with_gang == b.pod->goes_with_gang;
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

/// If troupe cannot see what a gang is, it could evict only a part of it.
bool is_protected(const Gang& gang, const ObjectStore& store) {
  const auto& spec = gang.spec;
  return !spec.protection.preemptable || (spec.protected_from && gang.priority() >= *spec.protected_from) ||
         (store.access().hidden != 0 && (store.access().hidden & QueueUsage::kinds_defining(gang)) != 0);
}

/// For a pod that may now be evicted. Its gang may then go whole, and make room on any of its nodes.
void note_victim(const PodRecord& record, Changes& changes) {
  changes.note(change::victims, *record.row);
  if (!record.gang) return;
  for (const auto* member : record.gang->placed) changes.note(change::victims, *member->row);
}

}  // namespace

void Ledger::apply(const LogEntry& entry, Changes& changes) {
  ++sequence_;
  enact(entry, changes);
  if (queues_.usable_nodes().review()) changes.kinds |= change::queues;
}

void Ledger::enact(const LogEntry& entry, Changes& changes) {
  version_ = ++versions_;
  std::visit([&](const auto& held) { enact(held, changes); }, entry);
}

Changes Ledger::apply(const LogSpan& span) {
  if (span.from != sequence_) {
    throw std::logic_error{cat("the log resumes at ", span.from, " but the ledger is at ", sequence_)};
  }
  Changes changes;
  for (const auto& entry : *span.entries) apply(entry, changes);
  sequence_ = span.to;
  // Rebuild quota usage now: while it is stale, every pod change is reported as a quota change.
  quotas();
  return changes;
}

LogSpan Ledger::snapshot() const {
  std::vector<LogEntry> entries;
  entries.emplace_back(store_.access());
  entries.emplace_back(Date{date_});
  entries.emplace_back(runtimes_hold_);
  entries.emplace_back(Completion{.former_members = queues_.former_members()});
  nodes_.all().for_each([&](NodeId row) { entries.emplace_back(ObjectChange{nodes_.node(row)}); });
  for (auto& object : store_.all()) entries.emplace_back(ObjectChange{std::move(object)});
  for (auto& choice : claims_.promises()) entries.emplace_back(Promised{std::move(choice)});
  std::vector<const PodRecord*> records;
  records.reserve(pods_.size());
  for (const auto& [uid, record] : pods_) records.push_back(record.get());
  std::ranges::sort(records, {}, &PodRecord::changed_at);
  for (const auto* record : records) {
    const auto& uid = record->pod->uid;
    const auto evicting = evicting_.find(uid);
    entries.emplace_back(ObjectChange{evicting == evicting_.end() ? record->watched : evicting->second});
    if (record->assumed()) {
      const auto volumes = volumes_.promised_to(uid);
      entries.emplace_back(Assignment{uid, nodes_.name(*record->row), {volumes.begin(), volumes.end()}});
    }
    if (record->nominated) entries.emplace_back(Nomination{uid, nodes_.name(*record->nominated)});
    if (const auto refused = refused_evictions_.find(uid); refused != refused_evictions_.end())
      entries.emplace_back(refused->second);
    if (evicting != evicting_.end()) entries.emplace_back(Evicting{uid});
  }
  for (const auto& [key, gang] : queues_.gangs()) {
    if (gang.dialect->needs_admission) entries.emplace_back(Enqueued{key, gang.admitted});
    entries.emplace_back(Completion{key, gang.completed});
    if (!gang.succeeded_gone.empty()) entries.emplace_back(SucceededGone{key, gang.succeeded_gone});
    if (!gang.excused.empty()) entries.emplace_back(Excused{key, gang.excused});
    if (gang.is_unfit) entries.emplace_back(Unfit{key});
    if (gang.is_releasable) entries.emplace_back(Releasable{key});
  }
  for (auto& run : history_.all()) entries.emplace_back(std::move(run));
  entries.emplace_back(PastShares{queues_.tree().past_shares()});
  entries.emplace_back(reserved_);
  return {.from = 0, .to = sequence_, .entries = std::move(entries)};
}

const QuotaUsage& Ledger::quotas() const {
  if (!quotas_.rebuild()) return quotas_;
  for (const auto& node : counted_nodes_) {
    if (node) quotas_.count((*node)->allocatable, +1);
  }
  quotas_.count(remote_totals_, +1);
  for (const auto& [uid, record] : pods_) {
    quotas_.count_request(*record->pod, +1);
    if (record->row) quotas_.count_assigned(*record, +1);
    if (record->state == PodState::nominated) quotas_.count_nominee(*record->pod, +1);
  }
  count_reservation_in_quotas(+1);
  return quotas_;
}

std::optional<Workload> Ledger::find_workload(const std::string& key) const {
  if (const auto* gang = queues_.find(key)) return Workload{*gang};
  const auto* record = find_pod(key);
  return record && record->lone_in ? std::optional{Workload{*record}} : std::nullopt;
}

WallTime Ledger::evictable_from(const PodRecord& record) const {
  const auto& pod = *record.pod;
  const auto& says = *pod.membership;
  if (!says.protection.preemptable || (pod.terminating && !record.is_leaving) ||
      (record.is_queued() && says.critical) || (!record.served && (record.is_queued() || says.names_a_group())) ||
      (record.gang && is_protected(*record.gang, store_)))
    return WallTime::max();
  const auto* queue = Workload{record}.queue();
  const auto cooldown = std::max({says.protection.cooldown, record.gang ? record.gang->spec.protection.cooldown : 0s,
                                  queue ? queue->object->spec.cooldown : 0s});
  auto from = WallTime::min();
  if (cooldown > 0s)
    from =
        (pod.started == WallTime::max() ? pod.created : pod.started) + std::chrono::ceil<WallTime::duration>(cooldown);
  const auto refused = refused_evictions_.find(pod.uid);
  return refused == refused_evictions_.end() ? from : std::max(from, refused->second.retry_at);
}

bool Ledger::has_overruns() const {
  return std::ranges::any_of(backfilled_, [&](const PodRecord* each) { return overruns_at(*each) <= date_; });
}

std::string_view Ledger::nomination_of(std::string_view uid) const {
  const auto* record = nodes_.nominated().empty() ? nullptr : find_pod(uid);
  return record && record->nominated ? nodes_.name(*record->nominated) : std::string_view{};
}

PodRecord* Ledger::record_of(std::string_view uid) const {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? nullptr : found->second.get();
}

void Ledger::enact(const ObjectChange& change, Changes& changes) {
  const auto& [object, removed] = change;
  has_run_times_ = has_run_times_ || tells_a_run_time(object);
  if (const auto* pod = std::get_if<Shared<Pod>>(&object)) {
    // A pod may finish and be deleted between two lists.
    if (const auto* known = removed && (*pod)->finished ? find_pod((*pod)->uid) : nullptr)
      history_.note({.pod = *pod, .gang = known->gang});
    removed ? remove_pod((*pod)->uid, changes) : observe_pod(*pod, changes);
  } else if (const auto* node = std::get_if<Shared<Node>>(&object)) {
    removed ? remove_node(**node, changes) : put_node(*node, changes);
  } else {
    observe_other(change, changes);
  }
  if (models_.review()) count_all_again(changes);
}

void Ledger::observe_other(const ObjectChange& change, Changes& changes) {
  const auto& [object, removed] = change;
  std::optional<Object> before;
  if (const auto* known = store_.find(kind_of(object), key_of(object))) {
    volumes_.index(before.emplace(*known), false);
    models_.count(*before, -1);
  }
  store_.apply(change);
  if (const auto may_move = queues_.observe(change, before ? &*before : nullptr, changes)) regroup(may_move, changes);
  quotas_.observe(change, before ? &*before : nullptr, changes);
  if (!removed) {
    volumes_.index(object, true);
    models_.count(object, +1);
  }
  if (kind_of(object) == Kind::name_space) selector_counts_.namespaces_changed();
  if ((bit_of(kind_of(object)) & network_kinds) != 0) networks_.objects_changed();
  if ((bit_of(kind_of(object)) & device_kinds) != 0) observe_devices(change, before ? &*before : nullptr, changes);
  changes.kinds |= change_by_kind.at(object.index());
}

void Ledger::enact(const Assignment& assignment, Changes& changes) {
  auto* record = record_of(assignment.uid);
  if (!record || record->row || record->pod->finished) return;
  for (const auto& choice : assignment.claims) claims_.promise(choice, changes);
  changes.note(change::pod_placed, occupy(*record, assignment.node, changes), record->pod);
  drop_nomination(*record, changes);
  volumes_.promise(assignment.uid, assignment.node, assignment.volumes);
  update_pod_state(*record, &changes);
}

void Ledger::enact(const Forget& forget, Changes& changes) {
  auto* record = record_of(forget.uid);
  if (!record || !record->assumed()) return;
  changes.note(change::pod_left | change::quotas, vacate(*record, changes), record->pod);
  release_volumes(forget.uid, changes);
  update_pod_state(*record, &changes);
  if (!record->pod->devices->empty()) resolve_again(forget.uid, changes);
}

void Ledger::enact(const Nomination& nomination, Changes& changes) {
  auto* record = record_of(nomination.uid);
  if (!record || !record->waiting() || nomination_of(nomination.uid) == nomination.node) return;
  drop_nomination(*record, changes);
  if (!nomination.node.empty()) {
    record->nominated = nodes_.add_nominee(nomination.node, {record->pod.get()});
    changes.note(change::pod_placed, *record->nominated, record->pod);
  }
  update_pod_state(*record, &changes);
}

void Ledger::enact(const Enqueued& enqueued, Changes& changes) {
  queues_.enact(enqueued);
  changes.workloads.push_back(enqueued.gang);
}

void Ledger::enact(const SucceededGone& entry, Changes& changes) {
  queues_.enact(entry);
  changes.workloads.push_back(entry.gang);
  changes.kinds |= change::gangs;
}

void Ledger::enact(const Excused& entry, Changes& changes) {
  queues_.enact(entry);
  changes.workloads.push_back(entry.gang);
  changes.kinds |= change::gangs;
}

void Ledger::enact(const Releasable& entry, Changes& changes) {
  queues_.enact(entry);
  const auto* gang = queues_.find(entry.gang);
  if (!gang || !entry.is_releasable) return;
  // All are woken at once, so that of two gangs that block each other the earlier acts first.
  changes.kinds |= change::queues;
  for (const auto* member : gang->placed) changes.note(change::victims, *member->row);
}

void Ledger::enact(const Date& date, Changes& changes) {
  date_ = date.now;
  absl::flat_hash_set<const Gang*> gangs;
  for (const auto& uid : date.pods) {
    auto* record = record_of(uid);
    if (!record) continue;
    if (record->row) {
      count(*record, -1);
      count(*record, +1);
      nodes_.touch(*record->row);
      gangs.insert(record->gang).second ? note_victim(*record, changes) : changes.note(change::victims, *record->row);
    } else {
      record->changed_at = sequence_;
      changes.regrouped.push_back(uid);
    }
    note_workload(*record, changes);
  }
  quotas_.set_date(date.now, changes);
}

void Ledger::enact(const Completion& completion, Changes& changes) {
  queues_.complete(completion);
  for (const auto& uid : completion.former_members) {
    if (auto* record = record_of(uid)) rejoin(*record);
  }
  if (!completion.gang.empty()) changes.workloads.push_back(completion.gang);
  if (!completion.former_members.empty()) changes.kinds |= change::gangs;
}

void Ledger::enact(const Evicting& entry, Changes& changes) {
  const auto* record = record_of(entry.uid);
  if (!record || !evicting_.try_emplace(entry.uid, record->watched).second) return;
  put_pod(as_evicting(*record->watched), changes);
}

void Ledger::enact(const EvictionFailed& failed, Changes& changes) {
  const auto* record = record_of(failed.uid);
  if (!record) return;
  if (failed.refusals > 0) refused_evictions_[failed.uid] = failed;
  if (const auto entry = evicting_.extract(failed.uid)) put_pod(entry.mapped(), changes);
  if (!record->row) return;
  nodes_.touch(*record->row);
  changes.note(change::victims, *record->row);
}

void Ledger::enact(const ClusterAccess& access, Changes& changes) {
  const bool has_new_devices = ((store_.access().hidden ^ access.hidden) & device_kinds) != 0;
  store_.set_access(access);
  quotas_.forget(changes);
  queues_.review_groups(changes);
  regroup([](const PodRecord&) { return true; }, changes);
  if (has_new_devices) resolve_all_again(changes);
  selector_counts_.namespaces_changed();
  changes.kinds |= change::access | change::namespaces | change::storage;
}

void Ledger::put_node(const Shared<Node>& node, Changes& changes) {
  const auto known = nodes_.find(node->name);
  const auto before = known ? nodes_.node(*known) : Shared<Node>{};
  if (known) models_.count(before, -1);
  models_.count(node, +1);
  const auto row = nodes_.put(node);
  count_node(row, node);
  recharge_pods_on(row, changes);
  changes.note(known ? differences(*before, *node) : change::node_added, row);
}

void Ledger::remove_node(const Node& node, Changes& changes) {
  if (const auto row = nodes_.find(node.name)) {
    models_.count(nodes_.node(*row), -1);
    count_node(*row, std::nullopt);
    nodes_.remove(*row);
    recharge_pods_on(*row, changes);
    changes.note(change::node_removed, *row);
  }
}

void Ledger::recharge_pods_on(NodeId row, Changes& changes) {
  for (const auto* record : nodes_.records_on(row)) {
    if (record->charge) recharge({record->pod->uid}, changes);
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

void Ledger::put_pod(const Shared<Pod>& watched, Changes& changes) {
  const auto* known = find_pod(watched->uid);
  if (known && known->watched.get() == watched.get()) return;
  if (watched->devices->empty()) {
    put_resolved(watched, watched, changes);
    return;
  }
  claims_.replace_pod(known ? known->pod.get() : nullptr, watched.get());
  put_resolved(watched, demands_.resolve(watched, watched->needs_node() && !(known && known->assumed())), changes);
  review_claims(*find_pod(watched->uid), changes);
  for (const auto& uid : sole_fellows_of(*watched)) resolve_again(uid, changes);
}

void Ledger::put_resolved(const Shared<Pod>& watched, const Shared<Pod>& pod, Changes& changes) {
  const auto known = pods_.find(pod->uid);
  const bool is_new = known == pods_.end();
  auto owned = is_new ? std::make_unique<PodRecord>() : std::move(pods_.extract(known).mapped());
  auto& record = *pods_.emplace(pod->uid, std::move(owned)).first->second;
  auto before = record;
  const bool same = !is_new && looks_the_same_to_plugins(*before.pod, *pod);
  quotas_.replace_request(is_new ? nullptr : before.pod.get(), pod.get(), changes);
  count_pod_state(record, -1);

  // A pod update from before the bind has no nodeName yet, and leaves the pod assumed.
  const auto node = pod->node.empty() && before.assumed() ? nodes_.name(*before.row) : pod->node;
  const auto left = before.row;
  if (left) nodes_.pin(*left, +1);
  // A shared claim passes to another payer and back, which wakes nobody.
  Changes unheard;
  auto& of_claims = pod->finished || pod->terminating ? changes : unheard;
  if (left) vacate(record, of_claims);
  record = {.pod = pod, .watched = watched, .changed_at = same ? before.changed_at : sequence_};
  if (!node.empty() && !pod->finished) occupy(record, node, of_claims);
  if (left) nodes_.pin(*left, -1);
  if (before.nominated && record.waiting())
    record.nominated = nodes_.add_nominee(nodes_.name(*before.nominated), {pod.get()});
  if (same && record.nominated) {
    nodes_.remove_nominee(*before.nominated, {before.pod.get()});
  } else {
    drop_nomination(before, changes);
  }
  if (!record.assumed()) release_volumes(pod->uid, changes);

  note_move(same, before.pod, left, record, changes);
  queues_.join(record, before.gang);
  if (pod->finished) history_.note(record);
  record.state = pod_state_of(record);
  count_pod_state(record, +1);
  if (!same || !counts_the_same(before, record)) {
    note_workload(before, changes);
    note_workload(record, changes);
    if (before.gang && before.pod->phase == PodPhase::succeeded) changes.kinds |= change::gangs;
  }
  if (left && record.row && before.pod->membership->protection != pod->membership->protection)
    note_victim(record, changes);
  queues_.leave(before);
}

void Ledger::remove_pod(const std::string& uid, Changes& changes) {
  const auto known = pods_.extract(uid);
  if (!known) return;
  auto& record = *known.mapped();
  note_workload(record, changes);
  count_pod_state(record, -1);
  quotas_.replace_request(record.pod.get(), nullptr, changes);
  claims_.replace_pod(record.pod.get(), nullptr);
  const auto fellows = sole_fellows_of(*record.pod);
  record.row ? changes.note(change::pod_left, vacate(record, changes), record.pod) : review_claims(record, changes);
  drop_nomination(record, changes);
  release_volumes(uid, changes);
  evicting_.erase(uid);
  refused_evictions_.erase(uid);
  queues_.forget_former_member(uid);
  if (record.gang && record.pod->phase == PodPhase::succeeded) changes.kinds |= change::gangs;
  queues_.leave(record);
  for (const auto& fellow : fellows) resolve_again(fellow, changes);
}

void Ledger::rejoin(PodRecord& record) {
  const auto before = record;
  count_pod_state(record, -1);
  queues_.join(record, before.gang);
  count_pod_state(record, +1);
  queues_.leave(before);
}

void Ledger::count_pod_state(const PodRecord& record, int change) {
  queues_.count(record, change);
  if (record.state == PodState::nominated) quotas_.count_nominee(*record.pod, change);
}

void Ledger::update_pod_state(PodRecord& record, Changes* changes) {
  count_pod_state(record, -1);
  record.state = pod_state_of(record);
  count_pod_state(record, +1);
  if (changes) note_workload(record, *changes);
}

void Ledger::regroup(const QueueUsage::Regrouping& may_move, Changes& changes) {
  std::vector<const PodRecord*> moved;
  for (auto& [uid, record] : pods_) {
    if (!may_move(*record)) continue;
    const auto belonging = [&record = *record] { return std::tuple{record.gang, record.lone_in, record.served}; };
    const auto before = belonging();
    Changes if_moved;
    note_workload(*record, if_moved);
    rejoin(*record);
    if (belonging() == before) continue;
    moved.push_back(record.get());
    std::ranges::move(if_moved.workloads, std::back_inserter(changes.workloads));
    note_workload(*record, changes);
  }
  std::ranges::sort(moved, {}, &PodRecord::changed_at);
  for (const auto* record : moved) changes.regrouped.push_back(record->pod->uid);
}

NodeId Ledger::occupy(PodRecord& record, const std::string& node, Changes& changes) {
  record.row = nodes_.add_pod(node, record);
  review_claims(record, changes);
  record.charge = charge_of(record);
  count(record, +1);
  return *record.row;
}

NodeId Ledger::vacate(PodRecord& record, Changes& changes) {
  count(record, -1);
  const auto row = *std::exchange(record.row, std::nullopt);
  nodes_.remove_pod(row, record);
  review_claims(record, changes);
  return row;
}

void Ledger::count(PodRecord& record, std::int32_t change) {
  const auto& pod = *record.pod;
  if (change > 0) record.is_leaving = pod.terminating && pod.stuck_from() > date_;
  selector_counts_.count(pod, *record.row, change);
  placed_terms_.count(pod, *record.row, change);
  volumes_.count(pod, *record.row, change);
  quotas_.count_assigned(record, change);
  queues_.usable_nodes().count_placed(record, change);
  add_count(priorities_, pod.priority, change);
  if (record.is_leaving && change > 0) leaving_.insert(&record);
  if (record.is_leaving && change < 0) leaving_.erase(&record);
  if (pod.backfilled) change > 0 ? void(backfilled_.insert(&record)) : void(backfilled_.erase(&record));
  placed_count_ += change;
  if (record.assumed()) assumed_count_ += change;
  version_ = ++versions_;
}

void Ledger::drop_nomination(PodRecord& record, Changes& changes) {
  const auto row = std::exchange(record.nominated, std::nullopt);
  if (!row) return;
  if (row != record.row) changes.note(change::pod_left | change::quotas, *row, record.pod);
  nodes_.remove_nominee(*row, {record.pod.get()});
}

void Ledger::release_volumes(const std::string& uid, Changes& changes) {
  if (!volumes_.release(uid).empty()) changes.kinds |= change::storage;
}

}  // namespace troupe

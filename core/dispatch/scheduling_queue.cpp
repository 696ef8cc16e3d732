#include "core/dispatch/scheduling_queue.hpp"

#include "core/model/overloaded.hpp"

namespace troupe {
namespace {

/// The UID of the pod that the entry is about, if it is about one.
const std::string* pod_in(const LogEntry& entry) {
  return std::visit(Overloaded{[](const ObjectChange& change) {
                                 const auto* pod = std::get_if<Shared<Pod>>(&change.object);
                                 return pod ? &(*pod)->uid : nullptr;
                               },
                               [](const auto& about_pod) { return &about_pod.uid; }},
                    entry);
}

std::string_view event_name(ChangeKinds kinds) {
  if ((kinds & change::node_added) != 0) return "NodeAdd";
  if ((kinds & change::node_resized) != 0) return "NodeUpdateNodeAllocatable";
  if ((kinds & change::node_relabelled) != 0) return "NodeUpdateNodeLabel";
  if ((kinds & change::node_retainted) != 0) return "NodeUpdateNodeTaint";
  return "AssignedPodDelete";
}

}  // namespace

void SchedulingQueue::follow(const LogSpan& span, const Changes& changes, Instant now) {
  ++spans_;
  for (const auto& entry : *span.entries) {
    if (const auto* uid = pod_in(entry)) sync(*uid, now);
  }
  wake(changes, now);
}

std::vector<Unit> SchedulingQueue::take(std::size_t most, bool idle, Instant now) {
  end_backoffs(now);
  if (idle && active_.empty()) {
    while (!backoff_[0].empty()) move(*backoff_[0].begin()->second, Stage::active, "PopFromBackoffQ");
  }
  std::vector<Unit> units;
  while (units.size() < most && !active_.empty()) {
    auto& entry = *active_.begin()->second;
    move(entry, Stage::in_flight);
    ++entry.attempts;
    units.push_back(Unit::lone(entry.pod->uid));
  }
  return units;
}

void SchedulingQueue::settle(const Verdict& verdict, const Changes& meanwhile, Instant now) {
  const auto found = entries_.find(verdict.unit);
  if (found == entries_.end() || found->second.stage != Stage::in_flight) return;
  auto& entry = found->second;
  constexpr std::string_view event = "ScheduleAttemptFailure";
  if (verdict.outcome == Outcome::accepted) {
    move(entry, Stage::binding);
  } else if (verdict.outcome == Outcome::conflict) {
    move(entry, Stage::active, event);
  } else {
    count_failure(entry, false, now);
    entry.rejecters = verdict.rejecters;
    if (entry.profile->could_help({*entry.pod, ledger_}, entry.rejecters, meanwhile)) {
      requeue(entry, event, now);
    } else {
      move(entry, Stage::parked, event);
    }
  }
  sync(verdict.unit, now);
}

Instant SchedulingQueue::end_backoffs(Instant now) {
  auto next = never;
  for (auto& waiting : backoff_) {
    while (!waiting.empty() && waiting.begin()->first.first <= now) {
      move(*waiting.begin()->second, Stage::active, "BackoffComplete");
    }
    if (!waiting.empty()) next = std::min(next, waiting.begin()->first.first);
  }
  return next;
}

SchedulingQueue::Signature SchedulingQueue::signature_of(const Entry& entry) {
  return {entry.profile, entry.rejecters, entry.pod->demand, entry.pod->constraints};
}

void SchedulingQueue::sync(const std::string& uid, Instant now) {
  const auto* record = ledger_.find_pod(uid);
  const auto* profile = record && record->pod->needs_node() ? profiles_.serving(*record->pod) : nullptr;
  auto found = entries_.find(uid);
  if (!profile) {
    if (found == entries_.end()) return;
    auto& entry = found->second;
    if (entry.stage == Stage::binding && record && !record->pod->node.empty()) {
      observer_.bound(entry.attempts, now - entry.queued_at);
    }
    leave(entry);
    entries_.erase(found);
    return;
  }

  const bool is_new = found == entries_.end();
  if (is_new) {
    found = entries_.emplace(uid, Entry{.pod = record->pod, .profile = profile, .queued_at = now}).first;
    enter(found->second, Stage::gated, {});
  }
  auto& entry = found->second;
  const bool changed = std::exchange(entry.changed_at, record->changed_at) != record->changed_at;
  // Unparked while the entry still holds the pod under whose signature it is filed.
  if (entry.stage == Stage::parked && changed) requeue(entry, "UnschedulablePodUpdate", now);
  entry.pod = record->pod;

  if (entry.stage == Stage::gated) {
    if (!entry.pod->gated || !profile->config().runs(PluginId::scheduling_gates, Point::pre_enqueue)) {
      enqueue(entry, is_new ? "UnscheduledPodAdd" : "UnscheduledPodUpdate", now);
    } else if (is_new) {
      observer_.entered(Stage::gated, "UnscheduledPodAdd");
    }
  }
  if (entry.stage == Stage::in_flight) return;
  if (record->assumed()) {
    move(entry, Stage::binding);
  } else if (entry.stage == Stage::binding) {
    count_failure(entry, true, now);
    move(entry, entry.errors == max_errors_ ? Stage::abandoned : Stage::backoff, "ScheduleAttemptFailure");
  }
}

void SchedulingQueue::enqueue(Entry& entry, std::string_view event, Instant now) {
  entry.rank = {-std::int64_t{entry.pod->priority}, spans_, entry.pod->created, ++arrivals_};
  entry.queued_at = now;
  move(entry, Stage::active, event);
}

void SchedulingQueue::requeue(Entry& entry, std::string_view event, Instant now) {
  move(entry, now < entry.backoff_until ? Stage::backoff : Stage::active, event);
}

void SchedulingQueue::count_failure(Entry& entry, bool is_error, Instant now) {
  const auto& config = profiles_.config();
  entry.backoff_until = now + doubling_delay(config.initial_backoff, config.max_backoff, ++entry.failures);
  entry.after_error = is_error;
  if (is_error) ++entry.errors;
}

void SchedulingQueue::wake(const Changes& changes, Instant now) {
  if (changes.altered.empty() && changes.relieved.empty()) return;
  std::vector<Entry*> woken;
  for (const auto& [signature, group] : parked_) {
    const auto& any = *group.begin()->second;
    if (!any.profile->could_help({*any.pod, ledger_}, any.rejecters, changes)) continue;
    for (const auto& [rank, entry] : group) woken.push_back(entry);
  }
  for (auto* entry : woken) requeue(*entry, event_name(changes.kinds), now);
}

void SchedulingQueue::enter(Entry& entry, Stage stage, std::string_view event) {
  entry.stage = stage;
  ++counts_.at(static_cast<std::size_t>(stage));
  if (stage == Stage::active) active_.emplace_hint(active_.end(), entry.rank, &entry);
  if (stage == Stage::backoff) backoff_.at(entry.after_error ? 1 : 0)[{entry.backoff_until, entry.rank}] = &entry;
  if (stage == Stage::parked) {
    parked_[signature_of(entry)][entry.rank] = &entry;
    observer_.parked(*entry.profile->name(), entry.rejecters, +1);
  }
  if (!event.empty() && stage != Stage::abandoned) observer_.entered(stage, event);
}

void SchedulingQueue::leave(Entry& entry) {
  --counts_.at(static_cast<std::size_t>(entry.stage));
  if (entry.stage == Stage::active) active_.erase(entry.rank);
  if (entry.stage == Stage::backoff) backoff_.at(entry.after_error ? 1 : 0).erase({entry.backoff_until, entry.rank});
  if (entry.stage == Stage::parked) {
    const auto group = parked_.find(signature_of(entry));
    group->second.erase(entry.rank);
    if (group->second.empty()) parked_.erase(group);
    observer_.parked(*entry.profile->name(), entry.rejecters, -1);
  }
}

void SchedulingQueue::move(Entry& entry, Stage stage, std::string_view event) {
  leave(entry);
  enter(entry, stage, event);
}

}  // namespace troupe

#include "core/scheduling/scheduling_queue.hpp"

#include "core/model/overloaded.hpp"

namespace troupe {
namespace {

/// The UID of the pod that the entry is about, if it is about one.
const std::string* pod_in(const LogEntry& entry) {
  return std::visit(
      []<class Entry>(const Entry& held) -> const std::string* {
        if constexpr (std::is_same_v<Entry, ObjectChange>) {
          const auto* pod = as<Pod>(held.object);
          return pod ? &pod->uid : nullptr;
        } else if constexpr (requires { held.uid; }) {
          return &held.uid;
        } else {
          return nullptr;
        }
      },
      entry);
}

std::string_view event_name(ChangeKinds kinds) {
  if ((kinds & change::node_added) != 0) return "NodeAdd";
  if ((kinds & change::node_resized) != 0) return "NodeUpdateNodeAllocatable";
  if ((kinds & change::node_relabelled) != 0) return "NodeUpdateNodeLabel";
  if ((kinds & change::node_retainted) != 0) return "NodeUpdateNodeTaint";
  if ((kinds & change::pod_left) != 0) return "AssignedPodDelete";
  if ((kinds & change::pod_placed) != 0) return "AssignedPodAdd";
  if ((kinds & change::storage) != 0) return "StorageChange";
  return (kinds & change::pod_leaving) != 0 ? "AssignedPodUpdate" : "ClusterChange";
}

}  // namespace

void SchedulingQueue::follow(const LogSpan& span, const Changes& changes, Instant now) {
  ++spans_;
  for (const auto& entry : *span.entries) {
    if (const auto* uid = pod_in(entry)) sync(*uid, now);
    if (const auto* failure = std::get_if<WriteFailed>(&entry)) set_back(failure->uid, now);
  }
  for (const auto& uid : changes.regrouped) sync(uid, now);
  wake(changes, now);
}

void SchedulingQueue::wake_all(Instant now) {
  while (!unschedulable_.empty()) requeue(*unschedulable_.begin()->second.begin()->second, "ClusterChange", now);
}

std::vector<Unit> SchedulingQueue::take(std::size_t most, bool idle, Instant now, std::int32_t least_priority) {
  end_backoffs(now);
  if (idle && !next_in_line()) {
    while (!backoff_[0].empty()) move(*backoff_[0].begin()->second, Stage::active, "PopFromBackoffQ");
  }
  std::vector<Unit> units;
  for (auto* entry = next_in_line(); entry && units.size() < most && entry->pod->priority >= least_priority;
       entry = next_in_line()) {
    move(*entry, Stage::in_flight);
    auto& unit = units.emplace_back(entry->pod->uid);
    if (entry->extender_result) unit.extender_result = *entry->extender_result;
    entry->has_cycle = true;
    busy_extenders_ |= entry->extenders;
  }
  return units;
}

void SchedulingQueue::settle(const Verdict& verdict, const Changes& meanwhile, Instant now) {
  const auto found = entries_.find(verdict.unit);
  if (found == entries_.end() || found->second.stage != Stage::in_flight) return;
  auto& entry = found->second;
  constexpr std::string_view event = "ScheduleAttemptFailure";
  if (verdict.outcome != Outcome::extender_request && verdict.outcome != Outcome::conflict) end_attempt(entry);
  switch (verdict.outcome) {
    case Outcome::accepted:
      move(entry, Stage::binding);
      break;
    case Outcome::conflict:
      move(entry, Stage::active, event);
      break;
    case Outcome::extender_request:
      move(entry, Stage::consulting);
      break;
    case Outcome::error:
      fail(entry, now);
      break;
    case Outcome::unschedulable:
      count_failure(entry, false, now);
      entry.rejecters = verdict.rejecters;
      if (queueing_hint(*entry.profile, {*entry.pod, ledger_}, entry.rejecters, meanwhile)) {
        requeue(entry, event, now);
      } else {
        move(entry, Stage::unschedulable, event);
      }
      break;
  }
  sync(verdict.unit, now);
}

void SchedulingQueue::set_extender_result(ExtenderResult extender_result) {
  const auto found = entries_.find(extender_result.uid);
  if (found == entries_.end() || found->second.stage != Stage::consulting) return;
  auto& entry = found->second;
  if (extender_result.nodes.empty() && entry.extender_result)
    extender_result.nodes = std::move(entry.extender_result->nodes);
  if (entry.extender_result)
    std::ranges::move(entry.extender_result->replies, std::back_inserter(extender_result.replies));
  entry.extender_result = std::make_unique<ExtenderResult>(std::move(extender_result));
  move(entry, Stage::active);
}

Instant SchedulingQueue::end_backoffs(Instant now) {
  auto next = never;
  for (auto* waiting : {&backoff_.front(), &backoff_.back(), &polls_}) {
    while (!waiting->empty() && waiting->begin()->first.first <= now) {
      move(*waiting->begin()->second, Stage::active, waiting == &polls_ ? "UnschedulableTimeout" : "BackoffComplete");
    }
    if (!waiting->empty()) next = std::min(next, waiting->begin()->first.first);
  }
  return next;
}

void SchedulingQueue::sync(const std::string& uid, Instant now) {
  const auto* record = ledger_.find_pod(uid);
  const auto* profile = record && record->served && !record->gang && record->pod->needs_node()
                            ? profiles_.serving(*record->pod)
                            : nullptr;
  auto found = entries_.find(uid);
  if (!profile) {
    if (found == entries_.end()) return;
    auto& entry = found->second;
    leave(entry);
    end_attempt(entry);
    entries_.erase(found);
    return;
  }

  const bool is_new = found == entries_.end();
  if (is_new) {
    found = entries_.emplace(uid, Entry{.pod = record->pod, .profile = profile}).first;
    found->second.extenders = profile->extenders(*record->pod, &ExtenderConfig::judges_nodes);
    enter(found->second, Stage::gated, {});
  }
  auto& entry = found->second;
  const bool changed = std::exchange(entry.changed_at, record->changed_at) != record->changed_at;
  entry.pod = record->pod;
  if (entry.stage == Stage::unschedulable && changed) requeue(entry, "UnschedulablePodUpdate", now);
  if (entry.stage == Stage::gated) {
    if (!entry.pod->gated || !profile->config().runs(PluginId::scheduling_gates, Point::pre_enqueue)) {
      enqueue(entry, is_new ? "UnscheduledPodAdd" : "UnscheduledPodUpdate");
    } else if (is_new) {
      observer_.entered(Stage::gated, "UnscheduledPodAdd");
    }
  }
  if (entry.stage == Stage::in_flight || entry.stage == Stage::consulting) return;
  if (record->assumed()) {
    move(entry, Stage::binding);
    end_attempt(entry);
  } else if (entry.stage == Stage::binding) {
    fail(entry, now);
  }
}

void SchedulingQueue::set_back(const std::string& uid, Instant now) {
  const auto found = entries_.find(uid);
  if (found == entries_.end()) return;
  auto& entry = found->second;
  if (entry.stage != Stage::unschedulable && entry.stage != Stage::backoff) return;
  // Out of its timers before their keys change.
  move(entry, Stage::in_flight);
  fail(entry, now);
}

void SchedulingQueue::enqueue(Entry& entry, std::string_view event) {
  entry.rank = {-std::int64_t{entry.pod->priority}, spans_, entry.pod->created, ++arrivals_};

  move(entry, Stage::active, event);
}

void SchedulingQueue::requeue(Entry& entry, std::string_view event, Instant now) {
  move(entry, now < entry.backoff_until ? Stage::backoff : Stage::active, event);
}

void SchedulingQueue::fail(Entry& entry, Instant now) {
  count_failure(entry, true, now);
  move(entry, entry.errors == options_.max_errors ? Stage::abandoned : Stage::backoff, "ScheduleAttemptFailure");
}

void SchedulingQueue::count_failure(Entry& entry, bool is_error, Instant now) {
  const auto& config = profiles_.config();
  entry.backoff_until = now + doubling_delay(config.initial_backoff, config.max_backoff, ++entry.failures);
  entry.poll_at =
      now + doubling_delay(config.initial_backoff, std::max(config.max_backoff, longest_extender_poll), entry.failures);
  entry.after_error = is_error;
  if (is_error) ++entry.errors;
}

void SchedulingQueue::wake(const Changes& changes, Instant now) {
  if (changes.kinds == 0) return;
  std::vector<Entry*> woken;
  for (const auto& [signature, group] : unschedulable_) {
    const auto& any = *group.begin()->second;
    if (!queueing_hint(*any.profile, {*any.pod, ledger_}, any.rejecters, changes)) continue;
    for (const auto& [rank, entry] : group) woken.push_back(entry);
  }
  for (auto* entry : woken) requeue(*entry, event_name(changes.kinds), now);
}

SchedulingQueue::Entry* SchedulingQueue::next_in_line() const {
  Entry* next = nullptr;
  for (const auto& [needed, line] : active_) {
    if (!line.empty() && (needed & busy_extenders_) == 0 && (!next || line.begin()->first < next->rank))
      next = line.begin()->second;
  }
  return next;
}

void SchedulingQueue::end_attempt(Entry& entry) {
  if (std::exchange(entry.has_cycle, false)) busy_extenders_ &= ~entry.extenders;
  entry.extender_result.reset();
}

bool SchedulingQueue::is_polled(const Entry& entry) const {
  return options_.poll_extenders && (entry.rejecters & bit_of(PluginId::extender)) != 0;
}

void SchedulingQueue::enter(Entry& entry, Stage stage, std::string_view event) {
  entry.stage = stage;
  ++counts_.at(static_cast<std::size_t>(stage));
  if (stage == Stage::active) {
    auto& line = active_[entry.has_cycle ? 0 : entry.extenders];
    line.emplace_hint(line.end(), entry.rank, &entry);
  } else if (stage == Stage::backoff) {
    backoff_.at(entry.after_error ? 1 : 0)[{entry.backoff_until, entry.rank}] = &entry;
  } else if (stage == Stage::unschedulable) {
    auto& [signature, group] =
        *unschedulable_.try_emplace(PodSignature::of(*entry.profile, {*entry.pod, ledger_}, entry.rejecters)).first;
    group[entry.rank] = &entry;
    entry.signature = &signature;
    if (is_polled(entry)) polls_[{entry.poll_at, entry.rank}] = &entry;
    observer_.unschedulable(*entry.profile->name(), entry.rejecters, +1);
  }
  if (!event.empty() && stage != Stage::abandoned) observer_.entered(stage, event);
}

void SchedulingQueue::leave(Entry& entry) {
  --counts_.at(static_cast<std::size_t>(entry.stage));
  if (entry.stage == Stage::active) {
    active_[entry.has_cycle ? 0 : entry.extenders].erase(entry.rank);
  } else if (entry.stage == Stage::backoff) {
    backoff_.at(entry.after_error ? 1 : 0).erase({entry.backoff_until, entry.rank});
  } else if (entry.stage == Stage::unschedulable) {
    const auto group = unschedulable_.find(*entry.signature);
    group->second.erase(entry.rank);
    if (group->second.empty()) unschedulable_.erase(group);
    polls_.erase({entry.poll_at, entry.rank});
    observer_.unschedulable(*entry.profile->name(), entry.rejecters, -1);
  }
}

void SchedulingQueue::move(Entry& entry, Stage stage, std::string_view event) {
  leave(entry);
  enter(entry, stage, event);
}

}  // namespace troupe

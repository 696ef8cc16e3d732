#include "core/scheduling/scheduling_queue.hpp"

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
    if (const auto* failure = std::get_if<WriteFailed>(&entry)) note_failed_write(failure->uid, now);
  }
  for (const auto& uid : changes.regrouped) sync(uid, now);
  wake(changes, now);
}

void SchedulingQueue::wake_all(Instant now) {
  for (auto* entry : pending_.unschedulable([](const Entry&) { return true; })) requeue(*entry, "ClusterChange", now);
}

std::vector<Unit> SchedulingQueue::take(std::size_t most, bool idle, Instant now, std::int32_t least_priority) {
  end_backoffs(now);
  if (idle && !next_in_line()) {
    const auto& lines = pending_.lines();
    while (lines.contains({Stage::backoff, 0}))
      move(*lines.at({Stage::backoff, 0}).begin()->second, Stage::active, "PopFromBackoffQ");
  }
  std::vector<Unit> units;
  for (auto* entry = next_in_line(); entry && units.size() < most && entry->pod->priority >= least_priority;
       entry = next_in_line()) {
    move(*entry, Stage::in_flight);
    auto& unit = units.emplace_back(entry->pod->uid);
    if (entry->extender_result) unit.extender_result = *entry->extender_result;
    entry->is_in_attempt = true;
    busy_extenders_ |= entry->extenders;
  }
  return units;
}

void SchedulingQueue::settle(const Verdict& verdict, const Changes& meanwhile, Instant now) {
  auto* found = pending_.find(verdict.unit);
  if (!found || found->stage != Stage::in_flight) return;
  auto& entry = *found;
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
  auto* found = pending_.find(extender_result.uid);
  if (!found || found->stage != Stage::consulting) return;
  auto& entry = *found;
  if (entry.extender_result) extender_result.add_earlier(std::move(*entry.extender_result));
  entry.extender_result = std::make_unique<ExtenderResult>(std::move(extender_result));
  move(entry, Stage::active);
}

Instant SchedulingQueue::end_backoffs(Instant now) {
  while (auto* due = pending_.take_due(now))
    move(*due, Stage::active, due->stage == Stage::backoff ? "BackoffComplete" : "UnschedulableTimeout");
  return pending_.next_timer();
}

void SchedulingQueue::sync(const std::string& uid, Instant now) {
  const auto* record = ledger_.find_pod(uid);
  const auto* profile = record && record->served && !record->is_queued() && record->pod->needs_node()
                            ? profiles_.serving(*record->pod)
                            : nullptr;
  auto* found = pending_.find(uid);
  if (!profile) {
    if (!found) return;
    auto& entry = *found;
    leave(entry);
    end_attempt(entry);
    pending_.erase(entry);
    return;
  }

  const bool is_new = !found;
  auto& entry = is_new ? pending_.find_or_add(uid) : *found;
  if (is_new) {
    entry.profile = profile;
    entry.extenders = profile->extenders(*record->pod, &ExtenderConfig::judges_nodes);
    enter(entry, Stage::gated, {});
  }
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

void SchedulingQueue::note_failed_write(const std::string& uid, Instant now) {
  auto* found = pending_.find(uid);
  if (!found) return;
  auto& entry = *found;
  if (entry.stage != Stage::unschedulable && entry.stage != Stage::backoff) return;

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
  const auto is_helped = [&](const Entry& any) {
    return queueing_hint(*any.profile, {*any.pod, ledger_}, any.rejecters, changes);
  };
  for (auto* entry : pending_.unschedulable(is_helped)) requeue(*entry, event_name(changes.kinds), now);
}

SchedulingQueue::Entry* SchedulingQueue::next_in_line() const {
  Entry* next = nullptr;
  for (const auto& [key, line] : pending_.lines()) {
    if (key.first == Stage::active && (key.second & busy_extenders_) == 0 &&
        (!next || line.begin()->first < next->rank))
      next = line.begin()->second;
  }
  return next;
}

void SchedulingQueue::end_attempt(Entry& entry) {
  if (std::exchange(entry.is_in_attempt, false)) busy_extenders_ &= ~entry.extenders;
  entry.extender_result.reset();
}

void SchedulingQueue::enter(Entry& entry, Stage stage, std::string_view event) {
  entry.stage = stage;
  ++counts_.at(static_cast<std::size_t>(stage));
  if (stage == Stage::active) {
    pending_.activate(entry, {stage, entry.is_in_attempt ? 0 : entry.extenders}, entry.rank);
  } else if (stage == Stage::backoff) {
    if (!entry.after_error) pending_.activate(entry, {stage, 0}, entry.rank);
    pending_.set_timer(entry, entry.backoff_until);
  } else if (stage == Stage::unschedulable) {
    pending_.set_unschedulable(entry, PodSignature::of(*entry.profile, {*entry.pod, ledger_}, entry.rejecters));
    if (options_.poll_extenders && (entry.rejecters & bit_of(PluginId::extender)) != 0)
      pending_.set_timer(entry, entry.poll_at);
    observer_.unschedulable(*entry.profile->name(), entry.rejecters, +1);
  }
  if (!event.empty() && stage != Stage::abandoned) observer_.entered(stage, event);
}

void SchedulingQueue::leave(Entry& entry) {
  --counts_.at(static_cast<std::size_t>(entry.stage));
  pending_.take_out(entry);
  pending_.clear_timer(entry);
  if (entry.stage == Stage::unschedulable) observer_.unschedulable(*entry.profile->name(), entry.rejecters, -1);
}

void SchedulingQueue::move(Entry& entry, Stage stage, std::string_view event) {
  leave(entry);
  enter(entry, stage, event);
}

}  // namespace troupe

#include "core/binding/pod_deadlines.hpp"

#include "core/ledger/run_time.hpp"

namespace troupe {

void PodDeadlines::note(const LogEntry& entry, const Changes& changes) {
  // A cooldown or a time limit may have changed for any pod.
  is_stale_ |= (changes.kinds & change::queues) != 0;
  const auto note_pod = [&](const std::string& uid) {
    if (const auto* record = ledger_.find_pod(uid)) note(*record);
  };
  if (const auto* assignment = std::get_if<Assignment>(&entry)) note_pod(assignment->uid);
  if (const auto* failed = std::get_if<EvictionFailed>(&entry)) note_pod(failed->uid);
  const auto* change = std::get_if<ObjectChange>(&entry);
  if (!change) return;
  const auto* pod = as<Pod>(change->object);
  const auto* group = as<PodGroup>(change->object);
  const auto* queue = as<Queue>(change->object);
  if (pod) note_pod(pod->uid);
  const auto* gang =
      group && !changes.workloads.empty() ? ledger_.queues().find(ledger_.queues().gang_key_of(*group)) : nullptr;
  if (gang) std::ranges::for_each(gang->placed, [&](const PodRecord* member) { note(*member); });
  has_queue_deadlines_ |= (pod && (pod->membership->protection.cooldown > 0s || pod->backfilled)) ||
                          (group && group->spec.protection.cooldown > 0s) || (queue && queue->spec.cooldown > 0s);
}

void PodDeadlines::note(const PodRecord& record) {
  const auto& pod = *record.pod;
  if (ledger_.quota_args().ignores_lingering) add(pod.lingers_from, pod.uid);
  if (!record.row) return;
  add(pod.stuck_from(), pod.uid);
  add(overruns_at(record), pod.uid);
  add(ledger_.evictable_from(record), pod.uid);
}

void PodDeadlines::add(WallTime at, const std::string& uid) {
  if (at > ledger_.date() && at != WallTime::max()) deadlines_.emplace(at, uid);
}

std::optional<Date> PodDeadlines::take_due(WallTime now) {
  if (std::exchange(is_stale_, false) && has_queue_deadlines_)
    ledger_.for_each_pod([&](const PodRecord& record) { note(record); });
  Date date{now};
  while (next() <= now) {
    auto uid = std::move(deadlines_.extract(deadlines_.begin()).value().second);
    if (ledger_.find_pod(uid)) date.pods.push_back(std::move(uid));
  }
  return date.pods.empty() ? std::nullopt : std::optional{std::move(date)};
}

}  // namespace troupe

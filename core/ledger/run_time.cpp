#include "core/ledger/run_time.hpp"

namespace troupe {
namespace {

/// A pod that is still there this long after its deadline has no kubelet to end it.
constexpr auto longest_kubelet_delay = 5min;

/// `now` for a pod whose bind the watch has not shown yet.
WallTime start_of(const PodRecord& record, WallTime now) {
  const auto& pod = *record.pod;
  if (record.assumed()) return now;
  const auto start = std::min(pod.started, pod.bound);
  return start == WallTime::max() ? pod.created : start;
}

}  // namespace

std::optional<Duration> time_limit_of(const PodRecord& record) {
  const auto& own = record.pod->membership->limits;
  if (own.deadline) return own.deadline;
  if (own.annotated) return own.annotated;
  if (record.gang && record.gang->spec.time_limit) return record.gang->spec.time_limit;
  const auto* queue = Workload{record}.queue();
  return queue && queue->object->spec.time_limit ? queue->object->spec.time_limit : own.max_exec_time;
}

RunTime run_time_of(const Ledger& ledger, const PodRecord& record) {
  if (const auto limit = time_limit_of(record)) return {*limit + std::chrono::seconds{record.pod->grace_seconds}};
  const auto guess = record.pod->membership->runs_for_ever ? std::nullopt : ledger.history().guess_for(record);
  return guess ? RunTime{*guess, true} : RunTime{};
}

RunTime run_time_of(const Ledger& ledger, Workload workload) {
  if (!ledger.has_run_times()) return {};
  if (workload.lone()) return run_time_of(ledger, *workload.lone());
  RunTime longest{0s};
  const Pod* last = nullptr;
  for (const auto* pod : workload.gang()->waiting) {
    if (last && last->membership.get() == pod->membership.get() && last->demand.get() == pod->demand.get() &&
        last->grace_seconds == pod->grace_seconds)
      continue;
    last = pod;
    const auto own = run_time_of(ledger, *ledger.find_pod(pod->uid));
    longest = {std::max(longest.length, own.length), longest.is_guess || own.is_guess};
  }
  return longest;
}

ExpectedEnd expected_end_of(const Ledger& ledger, const PodRecord& record, WallTime now) {
  const auto& pod = *record.pod;
  if (pod.terminating) {
    const auto gone = pod.gone_by == WallTime::max() ? now + std::chrono::seconds{pod.grace_seconds} : pod.gone_by;
    return {record.is_leaving ? std::max(now, gone) : WallTime::max()};
  }
  auto time = run_time_of(ledger, record);
  const auto start = start_of(record, now);
  if (const auto end = time.end_from(start); end > now) return {end, time.is_guess};
  if (pod.membership->limits.deadline)
    return {now < time.end_from(start) + longest_kubelet_delay ? now : WallTime::max()};
  // A wrong date must not overflow the doubling.
  if (pod.membership->runs_for_ever || now - start > 24h * 365 * 50) return {};
  while (time.end_from(start) <= now) time.length *= 2;
  return {time.end_from(start), true};
}

WallTime overruns_at(const PodRecord& record) {
  const auto& pod = *record.pod;
  const auto limit =
      pod.backfilled && !pod.node.empty() && !pod.membership->limits.deadline ? time_limit_of(record) : std::nullopt;
  return RunTime{limit.value_or(RunTime::endless)}.end_from(start_of(record, {}));
}

Duration length_in_order(const Ledger& ledger, Workload workload, WallTime now) {
  const bool is_by_length = workload.queue() && workload.queue()->object->spec.is_shortest_first &&
                            (now < workload.overdue_at() || workload.is_met());
  return is_by_length ? run_time_of(ledger, workload).length : 0s;
}

}  // namespace troupe

#include "core/status/queue_reports.hpp"

namespace troupe {

GroupStatus status_after(const GroupStatus& current, const GroupStatus& reported, WallTime date) {
  const bool is_final = current.phase == "Finished" || current.phase == "Failed";
  GroupStatus status{is_final ? current.phase : reported.phase, reported.running, reported.succeeded, reported.failed,
                     current.conditions};
  // The counts of a run that has ended outlive its pods.
  if (reported.phase == name_of(GangPhase::completed) && current.phase == reported.phase) {
    status.succeeded = std::max(current.succeeded, reported.succeeded);
    status.failed = std::max(current.failed, reported.failed);
  }
  if (reported.conditions.empty()) return status;
  auto wanted = reported.conditions.front();
  const auto stamp = [&](GroupCondition& condition) {
    condition.transition_time = format_time(date);
    condition.transition_id = cat(date.time_since_epoch().count());
  };
  for (auto& other : status.conditions) {
    const bool is_opposite = other.type == (wanted.type == "Scheduled" ? "Unschedulable" : "Scheduled");
    if (is_opposite && std::exchange(other.status, "False") != "False") stamp(other);
  }
  const auto same = std::ranges::find(status.conditions, wanted.type, &GroupCondition::type);
  if (same == status.conditions.end()) {
    stamp(status.conditions.emplace_back(std::move(wanted)));
  } else if (std::tie(same->status, same->reason, same->message) !=
             std::tie(wanted.status, wanted.reason, wanted.message)) {
    stamp(*same = std::move(wanted));
  }
  return status;
}

}  // namespace troupe

#include "core/status/runs.hpp"

namespace troupe {
namespace {

std::vector<const Pod*> finished_by_age(const Gang& gang) {
  std::vector<const Pod*> pods;
  pods.reserve(gang.finished.size());
  for (const auto* record : gang.finished) pods.push_back(record->pod.get());
  std::ranges::sort(pods, {}, [](const Pod* pod) { return std::tie(pod->created, pod->uid); });
  return pods;
}

Completion new_run(const Gang& gang, std::span<const Pod* const> former) {
  Completion entry{gang.key, false};
  for (const auto* pod : former) entry.former_members.push_back(pod->uid);
  return entry;
}

}  // namespace

std::optional<Completion> review_run(const Gang& gang) {
  if (!gang.defined || !gang.dialect->has_runs || gang.completed == (gang.phase() == GangPhase::completed))
    return std::nullopt;
  return gang.completed ? new_run(gang, finished_by_age(gang)) : Completion{gang.key};
}

std::optional<Completion> recall_run(const Gang& gang, const GroupStatus& status) {
  const auto uncounted = std::ssize(gang.finished) - std::max(0, status.succeeded) - std::max(0, status.failed);
  if (gang.completed || status.phase.empty() || uncounted < gang.spec.root.min || gang.phase() == GangPhase::completed)
    return std::nullopt;
  auto former = finished_by_age(gang);
  former.resize(uncounted);
  // Pods of the current run may have finished while troupe was down. They are no older than the placed members.
  const auto is_of_their_run = [&](const PodRecord* member) { return member->pod->created <= former.back()->created; };
  if (std::ranges::any_of(gang.placed, is_of_their_run)) return std::nullopt;
  return new_run(gang, former);
}

std::optional<SucceededGone> recall_succeeded(const Gang& gang, const GroupStatus& status) {
  auto gone = std::max(0, status.succeeded) - gang.succeeded;
  if (gang.completed || gone <= 0) return std::nullopt;
  // The status does not say which roles they had, so they go to the roles that lack members.
  SucceededGone entry{gang.key, gang.succeeded_gone};
  for (const auto& [role, lacking] : gang.shortfall_of_members().roles) {
    const auto count = std::clamp(lacking, 0, gone);
    if (count > 0) entry.roles[role] += count;
    gone -= count;
  }
  if (gone > 0) entry.roles[""] += gone;
  return entry;
}

}  // namespace troupe

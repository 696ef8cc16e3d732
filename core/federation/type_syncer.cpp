#include "core/federation/type_syncer.hpp"

namespace troupe {
namespace {

constexpr EventType waits_for_removal{"Normal", "WaitForRemovalInCluster", "Deleting"};
constexpr EventType copy_unbuildable{"Warning", "ComputeResourceFailed", "Building"};

SyncGoal::Aim aim_for(const TypeSyncer::SyncInput& subject, const Placement& placement, bool is_placed, bool has_copy) {
  using enum SyncGoal::Aim;
  if (!subject.federated) return release;
  if (is_being_deleted(*subject.federated)) {
    if (is_orphaning(*subject.federated)) return release;
    return is_placed ? confirm_absent : ensure_absent;
  }
  // Without a plan, a new copy would get the template's replicas.
  if (placement.is_unknown() || (subject.is_undecided && is_placed != has_copy)) return leave;
  return is_placed ? ensure_present : ensure_absent;
}

}  // namespace

TypeSyncer::SyncResult TypeSyncer::advance(const SyncInput& subject, std::span<const MemberState> members, Instant now,
                                           WallTime date) {
  const auto* federated = subject.federated;
  const auto placement = federated ? Placement::of(type_, *federated, subject.space, members) : Placement{};
  SyncResult course;
  std::map<std::string, std::string> statuses;
  std::vector<std::string> awaited;
  bool is_pending = false;
  for (const auto& member : members) {
    const auto standing = advance_in(member, subject, placement, now, course);
    if (standing.status) statuses[member.name] = *standing.status;
    if (!standing.is_done) awaited.push_back(member.name);
    is_pending |= standing.is_pending;
  }
  if (!federated) return course;
  if (!is_being_deleted(*federated)) {
    if (!is_pending) course.status = propagation_status(*federated, placement, statuses, date);
    return course;
  }
  course.is_released = awaited.empty();
  if (!awaited.empty() && !is_pending) {
    course.events.push_back(
        event_on(*federated, waits_for_removal, "waiting for the copies to go in " + join(awaited, ", ")));
    course.next = std::min(course.next, now + federation_recheck);
  }
  return course;
}

TypeSyncer::MemberSyncStatus TypeSyncer::advance_in(const MemberState& member, const SyncInput& subject,
                                                    const Placement& placement, Instant now, SyncResult& course) {
  const bool is_leaving = subject.federated && is_being_deleted(*subject.federated);
  const bool is_placed = placement.members.contains(member.name) || (is_leaving && placement.is_unknown());
  const auto outpost = outposts.find(member.name);
  if (!member.is_ready) {
    const bool is_awaited = is_placed && !(is_leaving && is_orphaning(*subject.federated));
    return {is_placed ? std::optional{"ClusterNotReady"} : std::nullopt, is_placed && !member.is_known,
            !is_awaited && member.is_known};
  }
  if (outpost == outposts.end() || !outpost->second.copies.is_listed()) {
    const bool has_failed = outpost == outposts.end() || outpost->second.is_unreadable;
    return {is_placed ? std::optional{"RetrievalFailed"} : std::nullopt, is_placed && !has_failed,
            has_failed && !is_placed};
  }

  auto& [copies, is_unreadable, sites] = outpost->second;
  const auto* copy = copies.find(subject.key);
  const auto aim = aim_for(subject, placement, is_placed, copy != nullptr);
  auto& site = sites[subject.key];
  if (auto request = site.advance(
          {aim, &type_, subject.key, member.name, subject.federated, copy ? copy->get() : nullptr, subject.host_uid},
          now))
    course.requests.emplace_back(member.name, std::move(*request));
  if (const auto cause = site.take_complaint(); !cause.empty())
    course.events.push_back(
        event_on(*subject.federated, copy_unbuildable, cat("no copy can be built for ", member.name, ": ", cause)));

  const bool is_left = aim == SyncGoal::Aim::leave;
  // While a failed request is retried, the status keeps reporting the failure.
  const MemberSyncStatus standing{
      (is_placed || copy) && !placement.is_unknown() ? std::optional{site.status()} : std::nullopt,
      (site.is_busy() && site.status().empty()) || (is_left && !placement.is_unknown()), site.is_done()};
  if (!is_left) course.next = std::min(course.next, site.next_try());
  if (!site.is_busy() && !copy && aim != SyncGoal::Aim::ensure_present && aim != SyncGoal::Aim::confirm_absent)
    sites.erase(subject.key);
  return standing;
}

}  // namespace troupe

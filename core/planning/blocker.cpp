#include "core/planning/blocker.hpp"

#include <ranges>

#include "core/planning/gang_topology.hpp"

namespace troupe {
namespace {

Hold condition_over_limit(const Ledger& ledger, Workload workload, const OverLimit& over) {
  const auto excess = ledger.queues().tree().names().amounts_of(over.excess);
  const auto resources = join(std::views::keys(excess), ", ");
  if (over.check == OverLimit::Check::free_resources)
    return {WaitReason::unschedulable, cat(gang_not_ready, ": the cluster has not its minResources free: ", resources)};
  if (over.check == OverLimit::Check::min_resources && !over.is_capped())
    return {
        WaitReason::unschedulable,
        cat(gang_not_ready, ": its minResources are not free beside those of gangs that have started: ", resources)};
  const bool needs_nodes = over.check == OverLimit::Check::admission && !over.is_capped();
  return {needs_nodes ? WaitReason::unschedulable : WaitReason::queue,
          cat("queue ", workload.queue()->name, " resource quota insufficient: ", resources)};
}

Hold condition_missing_pods(const Shortfall& missing) {
  std::vector<std::string> roles;
  for (const auto& [name, count] : missing.details()) roles.push_back(cat(count, " of ", name));
  return {WaitReason::gang, cat(gang_not_ready, ": it needs ", counted(missing.size(), "more pod"),
                                roles.empty() ? "" : cat(" (", join(roles, ", "), ")"))};
}

}  // namespace

std::optional<Blocker> blocker_before_nodes(const Ledger& ledger, Workload workload) {
  if (auto hold = ledger.queues().obstacle(workload)) return std::move(*hold);
  const auto* gang = workload.gang();
  if (!gang) return std::nullopt;
  if (!gang->may_be_tried()) {
    auto over = ledger.queues().check_admission(*gang);
    return over ? Blocker{Shared{std::move(*over)}} : Unadmitted{};
  }
  if (auto missing = gang->shortfall_of_members(); missing.size() > 0) return MissingPods{std::move(missing)};
  if (auto fault = GangTopology::fault_of(ledger, *gang)) return NoDomain{std::move(*fault)};
  return std::nullopt;
}

Hold condition_for(const Ledger& ledger, Workload workload, const Blocker& blocker) {
  const auto reserved = [&](ReservedRoom) {
    return Hold{WaitReason::unschedulable,
                cat("room is reserved for ", ledger.find_workload(ledger.reserved().workload)->full_name(),
                    ", which is overdue")};
  };
  return std::visit(
      Overloaded{[](const Hold& hold) { return hold; }, [](const NoDomain& none) { return none.hold; },
                 [](const MissingPods& pods) { return condition_missing_pods(pods.missing); },
                 [&](const Shared<OverLimit>& over) { return condition_over_limit(ledger, workload, *over); }, reserved,
                 [](const auto&) { return Hold{WaitReason::unschedulable}; }},
      blocker);
}

}  // namespace troupe

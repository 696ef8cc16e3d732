#include "core/planning/planner.hpp"
#include "core/planning/room_count.hpp"

namespace troupe {

std::optional<Reserved> Planner::reserve(Transaction& transaction, const Request& request) {
  auto resources = request.resources;
  if (const auto* gang = request.workload.gang()) {
    resources.add(gang->placed_resources);
    if (!gang->has_started()) resources.raise_to(gang->min_resources);
  }
  if (ledger_.queues().tree().check(*request.queue(), resources, QueueTree::Basis::empty_cluster) ||
      check_room(ledger_, profiles_, request, Occupancy::empty))
    return std::nullopt;

  // A workload that was just revoked must not reserve the room back by counting on a larger runtime.
  std::optional<QuotasForEviction> runtimes;
  if (ledger_.date() < ledger_.runtimes_hold_until()) runtimes.emplace(ledger_.quotas());

  VictimGroups by_node;
  ledger_.nodes().all().for_each([&](NodeId row) {
    VictimGroup group;
    for (const auto* record : ledger_.nodes().records_on(row)) {
      const Workload owner{*record};
      if (owner.queue() && owner != request.workload && !record->pod->terminating) group.pods.emplace_back(record, row);
    }
    if (!group.pods.empty()) by_node.push_back(std::move(group));
  });
  std::ranges::stable_sort(by_node, {}, [](const VictimGroup& group) { return group.pods.size(); });

  const auto start = transaction.mark();
  for (const auto* record : std::vector(ledger_.leaving().begin(), ledger_.leaving().end()))
    transaction.remove(*record);
  auto group = by_node.begin();
  const auto next = [&] { return group == by_node.end() ? std::nullopt : std::optional{std::move(*group++)}; };
  std::optional<Reserved> reserved;
  if (shortest_run(transaction, next, [&] { return dry_run(transaction, request).has_nodes; }))
    reserved = {request.workload.key(), dry_run(transaction, request).nodes()};
  transaction.rollback(start);
  return reserved;
}

}  // namespace troupe

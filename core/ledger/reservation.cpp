// What the reservation holds on the nodes, in the queue tree and in the quotas.
#include "core/ledger/ledger.hpp"

namespace troupe {

void Ledger::enact(const Reserved& reserved, Changes& /*changes*/) {
  count_reservation_in_quotas(-1);
  for (const auto& [pod, row] : std::exchange(awaited_pods_, {})) {
    if (row) nodes_.count_awaited(*row, *pod, -1);
  }
  for (const auto& [pod, row] : std::exchange(reserved_pods_, {})) nodes_.remove_nominee(row, {pod.get(), true});

  reserved_ = reserved;
  auto& tree = queues_.tree();
  Resources resources;
  for (const auto& [uid, node] : reserved.nodes) {
    const auto* record = find_pod(uid);
    if (!record) continue;
    reserved_pods_.emplace_back(record->pod, nodes_.add_nominee(node, {record->pod.get(), true}));
    resources.add(tree.names().resources_of(*record->pod));
  }
  absl::flat_hash_map<QueueNode*, Resources> awaited;
  for (const auto& uid : reserved.awaited) {
    const auto* record = find_pod(uid);
    if (!record || !record->row) continue;
    // Only a reserved row is sure to last as long as the reservation.
    const bool is_reserved = std::ranges::any_of(nodes_.nominees_on(*record->row), &Nominee::is_reserved);
    awaited_pods_.emplace_back(record->pod, is_reserved ? record->row : std::nullopt);
    if (is_reserved) nodes_.count_awaited(*record->row, *record->pod, +1);
    if (record->is_placed())
      awaited[record->gang ? record->gang->queue : record->lone_in].add(tree.names().resources_of(*record));
  }
  count_reservation_in_quotas(+1);
  const auto holder = find_workload(reserved.workload);
  if (holder && holder->gang() && !holder->gang()->has_started()) resources.raise_to(holder->gang()->min_resources);
  tree.reserve(holder ? holder->queue() : nullptr, std::move(resources), awaited);
}

void Ledger::count_reservation_in_quotas(int change) const {
  if (!quotas_.tree()) return;
  for (const auto& [pod, row] : reserved_pods_) quotas_.count_reserved(*pod, &QuotaResource::reserved, change);
  for (const auto& [pod, row] : awaited_pods_) quotas_.count_reserved(*pod, &QuotaResource::awaited, change);
}

}  // namespace troupe

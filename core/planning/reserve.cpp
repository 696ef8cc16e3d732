#include "core/planning/end_order.hpp"
#include "core/planning/planner.hpp"
#include "core/planning/room_count.hpp"

namespace troupe {
namespace {

void await(Reserved& reserved, std::span<const EndOrder::Placed> pods, WallTime now) {
  for (const auto& [end, record, row] : pods) {
    reserved.awaited.push_back(record->pod->uid);
    reserved.is_guess |= end.is_guess;
    // A pod that should have gone by now is looked at again shortly.
    reserved.holds_until = std::min(reserved.holds_until, end.at > now ? end.at : now + 1min);
  }
  if (reserved.is_guess) reserved.holds_until = std::min(reserved.holds_until, reserved.since + longest_guessing);
}

}  // namespace

/// Room that is free now is worth more to others than room that is still in use, so the relieved nodes come first.
std::vector<Nomination> Planner::nodes_once_relieved(Transaction& transaction, const Request& request,
                                                     NodeSet relieved) {
  relieved = std::move(relieved) & ledger_.nodes().all();
  const auto& first = *request.members.front();
  // Where members bear on each other only by their requests, counting gives the same as trying them.
  if (!ledger_.quotas().home_of(first) && !request.workload.is_met() && !request.has_parts() &&
      !request.workload.asks_for_topology() &&
      is_plain_gang(ledger_, profiles_, group_alike(ledger_, request.members))) {
    const auto needed = request.workload.shortfall().size();
    std::vector<NodeId> places;
    for (const auto& nodes : {relieved, ledger_.nodes().all() - relieved})
      room_for(*profiles_.serving(first), state_of(request, first), nodes, Occupancy::by_filters,
               needed - std::ssize(places), &places);
    if (std::ssize(places) < needed || ledger_.queues().tree().check(*request.queue(), request.resources) ||
        ledger_.queues().check_min_resources(request.workload, request.resources))
      return {};
    std::vector<Nomination> nodes;
    request.fill([&](const Pod& pod, const Shortfall&) {
      nodes.push_back({pod.uid, ledger_.nodes().name(places.at(nodes.size()))});
      return true;
    });
    return nodes;
  }
  const auto mark = transaction.mark();
  auto plan = allocate(transaction, request, {.first_within = &relieved});
  transaction.rollback(mark);
  if (!plan.fits() && !plan.has_nodes) plan = dry_run(transaction, request);
  return plan.fits() ? plan.nodes() : std::vector<Nomination>{};
}

std::optional<Reserved> Planner::reserve(Transaction& transaction, const Request& request, WallTime now, WallTime since,
                                         const std::string& last_node) {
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

  Reserved reserved{.workload = request.workload.key(), .since = since};
  EndOrder order{ledger_, request.workload, now, may_guess_for(request.workload, since, now)};
  const auto start = transaction.mark();
  drop_nominations(transaction, request);
  if (!reserve_in_time(transaction, request, order, now, reserved)) {
    const auto untimed = order.untimed();
    const auto topology = GangTopology::of(ledger_, request.workload);
    if (topology && topology->is_hard())
      reserve_domain(transaction, request, untimed, ledger_.nodes().find(last_node), reserved);
    if (reserved.nodes.empty()) reserved.nodes = nodes_once_emptied(transaction, request, untimed);
  }
  transaction.rollback(start);
  // Pods that end together come in no fixed order, which must not make the same reservation look new.
  std::ranges::sort(reserved.awaited);
  return reserved.nodes.empty() ? std::nullopt : std::optional{std::move(reserved)};
}

/// False if the pods whose ends are known are not enough. They are then all left removed, and awaited.
bool Planner::reserve_in_time(Transaction& transaction, const Request& request, EndOrder& order, WallTime now,
                              Reserved& reserved) {
  const auto is_over_limit = [&] {
    return ledger_.queues().tree().check(*request.queue(), request.resources).has_value();
  };
  // The sums are quick to check, and mostly settle it.
  while (const auto group = is_over_limit() ? order.next_timed() : std::nullopt)
    remove_groups(transaction, {&*group, 1});
  auto count = order.given().size();
  const auto fits = [&] {
    if (is_over_limit() || check_room(ledger_, profiles_, request, Occupancy::by_requests)) return false;
    auto relieved = ledger_.nodes().none();
    for (const auto& each : order.given()) relieved.insert(each.row);
    auto nodes = nodes_once_relieved(transaction, request, std::move(relieved));
    if (nodes.empty()) return false;
    reserved.nodes = std::move(nodes);
    return true;
  };
  const auto more = shortest_run(transaction, [&] { return order.next_timed(); }, fits);
  if (!more) {
    await(reserved, order.given(), now);
    return false;
  }
  for (const auto& group : *more) count += group.pods.size();
  await(reserved, std::span{order.given()}.first(count), now);
  const auto kinds = group_alike(ledger_, request.members);
  const auto& pod = *request.members.front();
  const auto needed = std::ssize(reserved.nodes);
  reserved.has_choice = !is_plain_gang(ledger_, profiles_, kinds) ||
                        room_for(*profiles_.serving(pod), state_of(request, pod), ledger_.nodes().all(),
                                 Occupancy::by_requests, needed + 1) > needed;
  reserved.starts_at = count == 0 ? now : order.given()[count - 1].end.at;
  return true;
}

/// Where the request would go if the fewest of the groups ended. Empty unless it would fit, within its limits, once
/// all of them had.
std::vector<Nomination> Planner::nodes_once_emptied(Transaction& transaction, const Request& request,
                                                    const VictimGroups& groups) {
  std::size_t taken = 0;
  const auto next = [&] { return taken == groups.size() ? std::nullopt : std::optional{groups[taken++]}; };
  const auto ended = shortest_run(transaction, next, [&] { return dry_run(transaction, request).has_nodes; });
  if (!ended) return {};
  const auto plan = dry_run(transaction, request);
  taken = ended->size();
  const bool is_within_limits =
      plan.fits() || shortest_run(transaction, next, [&] { return dry_run(transaction, request).fits(); });
  return is_within_limits ? plan.nodes() : std::vector<Nomination>{};
}

/// The same for a gang that requires a level. It awaits the pods in its way, since room elsewhere is of no use to it,
/// and must stay open to others.
void Planner::reserve_domain(Transaction& transaction, const Request& request, const VictimGroups& groups,
                             std::optional<NodeId> stay_at, Reserved& reserved) {
  absl::flat_hash_set<const PodRecord*> can_end;
  for (const auto& group : groups) {
    for (const auto& [record, row] : group.pods) can_end.insert(record);
  }
  const auto may_go = [&](const PodRecord& record) { return can_end.contains(&record); };
  auto found = fewest_to_clear(transaction, request, may_go, stay_at);
  if (!found && stay_at) found = fewest_to_clear(transaction, request, may_go);
  if (!found) return;
  const auto mark = transaction.mark();
  remove_groups(transaction, groups);
  const bool is_within_limits = assign(transaction, request, found->nodes);
  transaction.rollback(mark);
  if (!is_within_limits) return;
  reserved.nodes = std::move(found->nodes);
  for (const auto& group : found->pods) reserved.awaited.push_back(group.first().pod->uid);
}

std::optional<Reserved> Planner::reserve_round(Transaction& transaction, const Request& holder, const Request& passer) {
  auto reserved = ledger_.reserved();
  const auto start = transaction.mark();
  reserved.nodes.clear();
  if (allocate(transaction, passer.without_reservation(), {}).fits()) {
    auto relieved = ledger_.nodes().none();
    for (const auto& uid : reserved.awaited) {
      const auto* record = ledger_.find_pod(uid);
      if (!record || !record->row) continue;
      relieved.insert(*record->row);
      transaction.remove(*record);
    }
    if (!check_room(ledger_, profiles_, holder, Occupancy::by_requests))
      reserved.nodes = nodes_once_relieved(transaction, holder, std::move(relieved));
  }
  transaction.rollback(start);
  return reserved.nodes.empty() ? std::nullopt : std::optional{std::move(reserved)};
}

}  // namespace troupe

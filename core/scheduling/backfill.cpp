// Who holds the reservation, and keeping it up to date for those that would pass it.
#include "core/planning/room_count.hpp"
#include "core/scheduling/queue_scheduler.hpp"

namespace troupe {
namespace {

/// Whether the reserved nodes may no longer be the right ones.
bool upsets_reservation(const Ledger& ledger, const Changes& changes) {
  const auto& reserved = ledger.reserved();
  if ((changes.kinds & (change::node_removed | change::queues | change::storage)) != 0 ||
      std::ranges::count(changes.workloads, reserved.workload) > 0)
    return true;
  const auto is_altered = [&](const Nomination& each) {
    const auto row = ledger.nodes().find(each.node);
    return !row || changes.altered.contains(*row) ||
           ((changes.kinds & change::victims) != 0 && changes.relieved.contains(*row));
  };
  const auto is_in_no_queue = [&](const Pod& pod) {
    const auto* record = ledger.find_pod(pod.uid);
    return record && record->row && !record->is_queued();
  };
  return std::ranges::any_of(reserved.nodes, is_altered) ||
         ((changes.kinds & change::pod_placed) != 0 && changes.any_mover(is_in_no_queue));
}

/// Whether the reserved start may have moved. While nothing tells when that is, a review is dear and changes little.
bool may_move_start(const Ledger& ledger, const Profiles& profiles, const Changes& changes) {
  const auto& reserved = ledger.reserved();
  if ((changes.kinds & (change::pod_left | change::pod_leaving | change::of_nodes | change::victims)) == 0)
    return false;
  if (reserved.starts_at != WallTime::max()) return true;
  auto elsewhere = ledger.nodes().existing(changes.relieved);
  elsewhere |= ledger.nodes().existing(changes.altered);
  for (const auto& [uid, node] : reserved.nodes) {
    const auto row = *ledger.nodes().find(node);
    if (elsewhere.contains(row) && (ledger.has_run_times() || !reserved.awaited.empty())) return true;
    elsewhere.erase(row);
  }
  const auto& pod = *ledger.find_pod(reserved.nodes.back().uid)->pod;
  return room_for(*profiles.serving(pod), {pod, ledger, nullptr, Yields::to_nominees}, elsewhere,
                  Occupancy::by_requests, 1) > 0;
}

}  // namespace

/// At the start of a cycle. Adds the keys of the workloads to wake.
void QueueScheduler::follow_reservation(const Changes& changes, std::vector<std::string>& keys) {
  released_ = is_reservation_changed_ = false;
  const auto& reserved = ledger_.reserved();
  if (reserved.workload.empty()) {
    holder_.reset();
    return;
  }
  held_node_ = reserved.nodes.empty() ? "" : reserved.nodes.front().node;
  const auto last_holder = std::exchange(held_since_, {reserved.workload, reserved.since}).first;
  if (!holder_ || last_holder != reserved.workload || cycle_.refused || upsets_reservation(ledger_, changes)) {
    const auto before = reserved;
    transaction_->reserve({});
    holder_.reset();
    released_ = is_reservation_changed_ = true;
    append(keys, freed_from(before));
    append(keys, pending_.active_keys());
    keys.push_back(before.workload);
    return;
  }
  is_reservation_stale_ |= cycle_.now >= reserved.holds_until || may_move_start(ledger_, profiles_, changes);
  if ((changes.kinds & (change::victims | change::pod_left)) != 0 && ledger_.has_overruns())
    keys.push_back(reserved.workload);
}

void QueueScheduler::apply_reservation_outside_queues(Request& request) {
  if (!holder_) return;
  const auto time = run_time_of(ledger_, request.workload);
  auto before = request;
  before.yield_to(ledger_, holder_, time, cycle_.now);
  review_reservation(&before);
  request.yield_to(ledger_, holder_, time, cycle_.now);
}

void QueueScheduler::note_outcome(const Request& request, bool is_placed) {
  if (!holder_) return;
  holds_unqueued_ |= !is_placed && request.is_behind;
  has_new_passers_ |= is_placed && request.passes();
  is_reservation_stale_ |= is_placed && !request.is_behind && ledger_.reserved().starts_at != WallTime::max();
}

/// For an overdue request that does not fit.
bool QueueScheduler::would_take_reservation(const Entry& entry, const Request& request) const {
  if (entry.hopeless || entry.workload.is_met() || request.is_behind) return false;
  // Shares change with every request, so they alone never move the reservation: gangs would take it from each other
  // for ever.
  const auto urgency = [](const Request& each) {
    return std::pair{each.workload.is_broken(), each.workload.priority()};
  };
  return !holder_ || urgency(request) > urgency(*holder_) ||
         (urgency(request) == urgency(*holder_) && holder_->queue() == request.queue() &&
          holder_->workload != request.workload);
}

std::optional<Reserved> QueueScheduler::plan_reservation(const Request& request) {
  const bool had_it = held_since_.first == request.workload.key();
  return planner_.reserve(*transaction_, request, cycle_.now, had_it ? held_since_.second : cycle_.now,
                          had_it ? held_node_ : "");
}

void QueueScheduler::seek_reservation(Entry& entry, const Request& request, PluginSet rejecters) {
  const bool is_holder = holder_ && holder_->workload == entry.workload;
  // The runtime of the holder's quota may have shrunk since it got the reservation.
  if (is_holder ? (rejecters & bit_of(PluginId::elastic_quota)) == 0 : !would_take_reservation(entry, request)) {
    if (!is_holder && !entry.hopeless) pending_.await_reservation(entry);
    return;
  }
  const auto reserved = plan_reservation(request);
  entry.hopeless = !reserved;
  if (entry.hopeless) pending_.set_unschedulable(entry);
  if (reserved.has_value() == is_holder) return;
  set_reservation(reserved.value_or(Reserved{}));
  if (reserved && ledger_.has_overruns()) wake({entry.key()});
}

/// Plans the reservation again if it is out of date, and that matters to `next` or, without one, to a workload that
/// it keeps waiting. Returns whether it did.
bool QueueScheduler::review_reservation(const Request* next) {
  if (!holder_) return false;
  const bool is_due = next ? next->is_behind && (is_reservation_stale_ || (has_new_passers_ && !next->passes()))
                           : is_reservation_stale_ && (holds_unqueued_ || pending_.has_held());
  if (!is_due) return false;
  const auto holder = Request::of_reservation(ledger_);
  const auto key = ledger_.reserved().workload;
  set_reservation((holder && has_members(*holder) ? plan_reservation(*holder) : std::nullopt).value_or(Reserved{}));
  if (!holder_) wake({key});
  return true;
}

/// For a request that does not fit beside the reserved nodes, where other nodes might serve the holder as well.
std::optional<Reserved> QueueScheduler::reservation_round(const Request& request) {
  if (request.yields != Yields::to_reserved_start || !ledger_.reserved().has_choice ||
      ledger_.queues().tree().check(*request.queue(), request.unnominated, QueueTree::Basis::usage, request.yields))
    return std::nullopt;
  const auto& pod = *request.members.front();
  const std::tuple key{
      ledger_.version(),
      PodSignature::of(*profiles_.serving(pod), {pod, ledger_, nullptr, request.yields}, ~PluginSet{0}),
      request.members.size()};
  const auto holder = key == last_without_way_round_ ? std::nullopt : Request::of_reservation(ledger_);
  auto moved = holder ? planner_.reserve_round(*transaction_, *holder, request) : std::nullopt;
  if (moved && moved->nodes != ledger_.reserved().nodes) return moved;
  last_without_way_round_ = key;
  return std::nullopt;
}

std::vector<std::string> QueueScheduler::freed_from(const Reserved& before) {
  Changes changes{.kinds = change::pod_left | change::quotas};
  for (const auto& [uid, node] : before.nodes) {
    const auto* record = ledger_.find_pod(uid);
    const auto row = ledger_.nodes().find(node);
    if (row) changes.note(change::pod_left, *row);
    if (record) changes.add_mover(record->pod);
  }
  auto keys = helped_by(changes);
  const bool has_same_holder = before.workload == ledger_.reserved().workload;
  append(keys, pending_.held([&](const Entry& entry) {
    return !has_same_holder || yields_behind(ledger_, holder_->workload, entry.workload, pending_.run_time(entry),
                                             cycle_.now) < entry.yields;
  }));
  return keys;
}

void QueueScheduler::set_reservation(const Reserved& reserved) {
  is_reservation_stale_ = has_new_passers_ = false;
  const auto before = ledger_.reserved();
  if (reserved == before) return;
  ++round_;
  transaction_->reserve(reserved);
  holder_ = Request::of_reservation(ledger_);
  if (holder_) held_since_ = {reserved.workload, reserved.since};
  if (holder_) held_node_ = reserved.nodes.front().node;
  is_reservation_changed_ = true;
  const bool has_moved = before.workload != reserved.workload;
  if (has_moved && ledger_.has_run_times()) {
    for (const auto& key : pending_.active_keys()) activate(*pending_.find(key));
  }
  if (before.workload.empty()) return;
  released_ |= std::exchange(holds_unqueued_, false) || has_moved;
  auto keys = freed_from(before);
  if (has_moved && holder_) keys.push_back(before.workload);
  if (!holder_) append(keys, pending_.first_overdue(std::nullopt));
  wake(std::move(keys));
}

}  // namespace troupe

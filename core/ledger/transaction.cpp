#include "core/ledger/transaction.hpp"

namespace troupe {

void Transaction::assign(const Assignment& assignment) {
  auto& record = *ledger_.record_of(assignment.uid);
  if (record.nominated) nominate({assignment.uid, ""});
  const auto version = ledger_.version_;
  for (const auto& choice : assignment.claims) promise(choice);
  Changes unheard;
  ledger_.occupy(record, assignment.node, unheard);
  ledger_.update_pod_state(record);
  ledger_.volumes_.promise(assignment.uid, assignment.node, assignment.volumes);
  undo_.emplace_back(version, [this, &record] {
    Changes of_undoing;
    ledger_.vacate(record, of_undoing);
    ledger_.update_pod_state(record);
    ledger_.volumes_.release(record.pod->uid);
  });
}

void Transaction::promise(const ClaimChoice& choice) {
  Changes unheard;
  if (!ledger_.claims_.promise(choice, unheard)) return;
  undo_.emplace_back(ledger_.version_, [this, key = choice.claim->full_name()] {
    Changes of_undoing;
    ledger_.recharge(ledger_.claims_.withdraw(key, of_undoing), of_undoing);
  });
}

void Transaction::free_draining_claims() {
  if (!ledger_.claims_.has_draining() || ledger_.claims_.frees_draining()) return;
  undo_.emplace_back(ledger_.version_, [this] { ledger_.claims_.set_frees_draining(false); });
  ledger_.claims_.set_frees_draining(true);
  ledger_.version_ = ++ledger_.versions_;
}

void Transaction::nominate(const Nomination& nomination) {
  swap(nomination, Nomination{nomination.uid, std::string{ledger_.nomination_of(nomination.uid)}});
}

void Transaction::mark_evicting(const std::string& uid) {
  if (!ledger_.evicting_.contains(uid)) swap(Evicting{uid}, EvictionFailed{uid});
}

void Transaction::remove(const PodRecord& record) {
  const auto version = ledger_.version_;
  undo_.emplace_back(version, [this, &record, row = take_off(record)] { put_on(record, row); });
}

void Transaction::put_back(const PodRecord& record, NodeId row) {
  undo_.emplace_back(ledger_.version_, [this, &record] { take_off(record); });
  put_on(record, row);
}

void Transaction::suppose(const ObjectChange& change) {
  std::optional<Object> before;
  if (const auto* pod = as<Pod>(change.object)) {
    if (const auto* record = ledger_.find_pod(pod->uid)) before = record->watched;
  } else if (const auto* node = as<Node>(change.object)) {
    if (const auto row = ledger_.nodes_.find(node->name)) before = ledger_.nodes_.node(*row);
  } else if (const auto* known = ledger_.store_.find(kind_of(change.object), key_of(change.object))) {
    before = *known;
  }
  swap(change, ObjectChange{before.value_or(change.object), !before});
}

/// Applies `entry` now, and `undone` on rollback.
void Transaction::swap(const LogEntry& entry, LogEntry undone) {
  const auto enact = [this](const LogEntry& each) {
    Changes unheard;
    ledger_.enact(each, unheard);
    if (std::holds_alternative<ObjectChange>(each)) ledger_.queues_.usable_nodes().review();
  };
  undo_.emplace_back(ledger_.version_, [enact, undone = std::move(undone)] { enact(undone); });
  enact(entry);
}

// The ledger owns the records that it hands out as const.

NodeId Transaction::take_off(const PodRecord& placed) {
  auto& record = const_cast<PodRecord&>(placed);
  // Not by `update_pod_state`, to which a pod that was only assumed would now look as if it waited.
  ledger_.count_pod_state(record, -1);
  record.state = PodState::none;
  ledger_.count_pod_state(record, +1);
  ledger_.nodes_.pin(*record.row, +1);
  if (!record.pod->devices->empty()) ledger_.claims_.set_removed(*record.pod, true);
  Changes unheard;
  return ledger_.vacate(record, unheard);
}

void Transaction::put_on(const PodRecord& removed, NodeId row) {
  auto& record = const_cast<PodRecord&>(removed);
  if (!record.pod->devices->empty()) ledger_.claims_.set_removed(*record.pod, false);
  Changes unheard;
  ledger_.occupy(record, ledger_.nodes_.name(row), unheard);
  ledger_.nodes_.pin(row, -1);
  ledger_.update_pod_state(record);
}

}  // namespace troupe

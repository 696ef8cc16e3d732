#include "core/ledger/ledger.hpp"

namespace troupe {

// Each undo looks its record up again, because an eviction moves records.

void Ledger::Transaction::place(const Assignment& assignment) {
  if (!ledger_.nomination_of(assignment.uid).empty()) nominate({assignment.uid, ""});
  auto& record = ledger_.pods_.at(assignment.uid);
  ledger_.occupy(record, assignment.node);
  ledger_.update_pod_state(record);
  ledger_.volumes_.promise(assignment.uid, assignment.node, assignment.volumes);
  undo_.emplace_back([this, pod = record.pod.get()] {
    auto& placed = ledger_.pods_.at(pod->uid);
    ledger_.vacate(placed);
    ledger_.update_pod_state(placed);
    ledger_.volumes_.release(pod->uid);
  });
}

void Ledger::Transaction::nominate(const Nomination& nomination) {
  const auto enact = [this](const Nomination& each) {
    Changes unheard;
    ledger_.enact(each, unheard);
    ++ledger_.version_;
  };
  undo_.emplace_back([enact, before = Nomination{nomination.uid, std::string{ledger_.nomination_of(nomination.uid)}}] {
    enact(before);
  });
  enact(nomination);
}

void Ledger::Transaction::mark_evicting(std::string_view uid) {
  const EvictionFailed failed{std::string{uid}};
  if (ledger_.evicting_.contains(failed.uid)) return;
  Changes unheard;
  ledger_.enact(Evicting{failed.uid}, unheard);
  undo_.emplace_back([this, failed] {
    Changes ignored;
    ledger_.enact(failed, ignored);
  });
}

void Ledger::Transaction::remove(const Pod& pod) {
  undo_.emplace_back([this, &pod, row = take_off(pod)] { put_on(pod, row); });
}

void Ledger::Transaction::put_back(const Pod& pod, NodeId row) {
  put_on(pod, row);
  undo_.emplace_back([this, &pod] { take_off(pod); });
}

void Ledger::Transaction::suppose(const ObjectChange& change) {
  std::optional<Object> before;
  if (const auto* pod = as<Pod>(change.object)) {
    if (const auto* record = ledger_.find_pod(pod->uid)) before = record->pod;
  } else if (const auto* node = as<Node>(change.object)) {
    if (const auto row = ledger_.nodes_.find(node->name)) before = ledger_.nodes_.node(*row);
  } else if (const auto* known = ledger_.store_.find(kind_of(change.object), key_of(change.object))) {
    before = *known;
  }
  const auto enact = [this](const ObjectChange& each) {
    Changes unheard;
    ledger_.enact(each, unheard);
    ++ledger_.version_;
  };
  undo_.emplace_back([enact, undone = ObjectChange{before.value_or(change.object), !before}] { enact(undone); });
  enact(change);
}

void Ledger::Transaction::suppose(const Enqueued& enqueued) {
  undo_.emplace_back([this, key = enqueued.gang, before = ledger_.queues_.find(enqueued.gang)->admitted] {
    ledger_.queues_.admit(key, before);
  });
  ledger_.queues_.admit(enqueued.gang, enqueued.admitted);
}

NodeId Ledger::Transaction::take_off(const Pod& pod) {
  auto& record = ledger_.pods_.at(pod.uid);
  // Not by `update_pod_state`, to which a pod that was only assumed would now look as if it waited.
  ledger_.uncount(record);
  record.pod_state = PodState::none;
  ledger_.queues_.count(record.gang, pod, record.pod_state, record.served, +1);
  ledger_.nodes_.pin(*record.row, +1);
  return ledger_.vacate(record);
}

void Ledger::Transaction::put_on(const Pod& pod, NodeId row) {
  auto& record = ledger_.pods_.at(pod.uid);
  ledger_.occupy(record, ledger_.nodes_.name(row));
  ledger_.nodes_.pin(row, -1);
  ledger_.update_pod_state(record);
}

void Ledger::Transaction::rollback(std::size_t size) {
  for (; undo_.size() > size; undo_.pop_back()) undo_.back()();
}

}  // namespace troupe

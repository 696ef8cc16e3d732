#include "core/ledger/ledger.hpp"

namespace troupe {

// Each undo looks its record up again, because a doom moves records.

void Ledger::Trial::place(const Assumption& assumption) {
  if (!ledger_.nomination_of(assumption.uid).empty()) nominate({assumption.uid, ""});
  auto& record = ledger_.pods_.at(assumption.uid);
  ledger_.occupy(record, assumption.node);
  ledger_.update_footing(record);
  ledger_.volumes_.promise(assumption.uid, assumption.node, assumption.volumes);
  undo_.emplace_back([this, pod = record.pod.get()] {
    auto& placed = ledger_.pods_.at(pod->uid);
    ledger_.vacate(placed);
    ledger_.update_footing(placed);
    ledger_.volumes_.release(pod->uid);
  });
}

void Ledger::Trial::nominate(const Nomination& nomination) {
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

void Ledger::Trial::doom(std::string_view uid) {
  const Reprieve reprieve{std::string{uid}};
  if (ledger_.doomed_.contains(reprieve.uid)) return;
  Changes unheard;
  ledger_.enact(Doom{reprieve.uid}, unheard);
  undo_.emplace_back([this, reprieve] {
    Changes ignored;
    ledger_.enact(reprieve, ignored);
  });
}

void Ledger::Trial::lift(const Pod& pod) {
  undo_.emplace_back([this, &pod, row = take_off(pod)] { put_on(pod, row); });
}

void Ledger::Trial::put_back(const Pod& pod, NodeId row) {
  put_on(pod, row);
  undo_.emplace_back([this, &pod] { take_off(pod); });
}

void Ledger::Trial::suppose(const ObjectChange& change) {
  std::optional<Object> before;
  if (const auto* pod = as<Pod>(change.object)) {
    if (const auto* record = ledger_.find_pod(pod->uid)) before = record->pod;
  } else if (const auto* node = as<Node>(change.object)) {
    if (const auto row = ledger_.nodes_.find(node->name)) before = ledger_.nodes_.node(*row);
  } else if (const auto* known = ledger_.catalog_.find(kind_of(change.object), key_of(change.object))) {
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

void Ledger::Trial::suppose(const Admission& admission) {
  undo_.emplace_back([this, key = admission.gang, before = ledger_.queues_.find(admission.gang)->admitted] {
    ledger_.queues_.admit(key, before);
  });
  ledger_.queues_.admit(admission.gang, admission.admitted);
}

NodeId Ledger::Trial::take_off(const Pod& pod) {
  auto& record = ledger_.pods_.at(pod.uid);
  // Not by `update_footing`, to which a pod that was only assumed would now look as if it waited.
  ledger_.strike_off(record);
  record.footing = Footing::none;
  ledger_.queues_.count(record.gang, pod, record.footing, record.served, +1);
  ledger_.nodes_.pin(*record.row, +1);
  return ledger_.vacate(record);
}

void Ledger::Trial::put_on(const Pod& pod, NodeId row) {
  auto& record = ledger_.pods_.at(pod.uid);
  ledger_.occupy(record, ledger_.nodes_.name(row));
  ledger_.nodes_.pin(row, -1);
  ledger_.update_footing(record);
}

void Ledger::Trial::undo_to(std::size_t size) {
  for (; undo_.size() > size; undo_.pop_back()) undo_.back()();
}

}  // namespace troupe

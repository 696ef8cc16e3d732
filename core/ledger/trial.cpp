#include "core/ledger/ledger.hpp"

namespace troupe {

// Each undo looks its record up again, because a doom moves records.

void Ledger::Trial::place(const Assumption& assumption) {
  if (!ledger_.nomination_of(assumption.uid).empty()) nominate({assumption.uid, ""});
  auto& record = ledger_.pods_.at(assumption.uid);
  ledger_.occupy(record, assumption.node);
  ledger_.volumes_.promise(assumption.uid, assumption.node, assumption.volumes);
  undo_.emplace_back([this, pod = record.pod.get()] {
    ledger_.vacate(ledger_.pods_.at(pod->uid));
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
  const auto row = ledger_.vacate(ledger_.pods_.at(pod.uid));
  undo_.emplace_back([this, &pod, row] { ledger_.occupy(ledger_.pods_.at(pod.uid), ledger_.nodes_.name(row)); });
}

void Ledger::Trial::put_back(const Pod& pod, NodeId row) {
  ledger_.occupy(ledger_.pods_.at(pod.uid), ledger_.nodes_.name(row));
  undo_.emplace_back([this, &pod] { ledger_.vacate(ledger_.pods_.at(pod.uid)); });
}

void Ledger::Trial::undo_to(std::size_t size) {
  for (; undo_.size() > size; undo_.pop_back()) undo_.back()();
}

}  // namespace troupe

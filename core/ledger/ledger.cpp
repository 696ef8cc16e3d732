#include "core/ledger/ledger.hpp"

#include <stdexcept>

#include "core/model/overloaded.hpp"

namespace troupe {
namespace {

bool looks_the_same_to_plugins(const Pod& a, const Pod& b) {
  return a.demand == b.demand && a.constraints == b.constraints && a.labels == b.labels;
}

ChangeKinds differences(const Node& before, const Node& after) {
  ChangeKinds kinds = 0;
  if (before.allocatable != after.allocatable) kinds |= change::node_resized;
  if (before.labels != after.labels) kinds |= change::node_relabelled;
  if (before.taints != after.taints || before.unschedulable != after.unschedulable) kinds |= change::node_retainted;
  return kinds;
}

}  // namespace

void Ledger::apply(const LogEntry& entry, Changes& changes) {
  ++sequence_;
  ++version_;
  std::visit(
      Overloaded{[&](const ObjectChange& change) {
                   std::visit(
                       [&](const auto& object) { change.removed ? remove(object, changes) : put(object, changes); },
                       change.object);
                 },
                 [&](const Assumption& assumption) {
                   auto* record = record_of(assumption.uid);
                   if (!record || record->row || record->pod->finished) return;
                   changes.note(change::pod_placed, occupy(*record, assumption.node));
                 },
                 [&](const Retraction& retraction) {
                   auto* record = record_of(retraction.uid);
                   if (record && record->assumed()) changes.note(change::pod_left, vacate(*record));
                 }},
      entry);
}

Changes Ledger::apply(const LogSpan& span) {
  if (span.from != sequence_) {
    throw std::logic_error{cat("the log resumes at ", span.from, " but the ledger is at ", sequence_)};
  }
  Changes changes;
  for (const auto& entry : *span.entries) apply(entry, changes);
  sequence_ = span.to;
  return changes;
}

LogSpan Ledger::snapshot() const {
  std::vector<LogEntry> entries;
  nodes_.all().for_each([&](NodeId row) { entries.emplace_back(ObjectChange{nodes_.node(row)}); });
  std::vector<const PodRecord*> records;
  records.reserve(pods_.size());
  for (const auto& [uid, record] : pods_) records.push_back(&record);
  std::ranges::sort(records, {}, &PodRecord::changed_at);
  for (const auto* record : records) {
    entries.emplace_back(ObjectChange{record->pod});
    if (record->row && record->assumed()) entries.emplace_back(Assumption{record->pod->uid, nodes_.name(*record->row)});
  }
  return {.from = 0, .to = sequence_, .entries = std::move(entries)};
}

const PodRecord* Ledger::find_pod(std::string_view uid) const {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? nullptr : &found->second;
}

PodRecord* Ledger::record_of(std::string_view uid) {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? nullptr : &found->second;
}

void Ledger::put(const Shared<Node>& node, Changes& changes) {
  const auto known = nodes_.find(node->name);
  const auto kinds = known ? differences(*nodes_.node(*known), *node) : change::node_added;
  changes.note(kinds, nodes_.put(node));
}

void Ledger::remove(const Shared<Node>& node, Changes& changes) {
  if (const auto row = nodes_.find(node->name)) {
    nodes_.remove(*row);
    changes.note(change::node_removed, *row);
  }
}

void Ledger::put(const Shared<Pod>& pod, Changes& changes) {
  PodRecord record{.pod = pod, .changed_at = sequence_};
  auto node = pod->node;
  std::optional<NodeId> left;
  bool same = false;
  if (const auto known = pods_.find(pod->uid); known != pods_.end()) {
    auto& before = known->second;
    same = looks_the_same_to_plugins(*before.pod, *pod);
    if (same) record.changed_at = before.changed_at;
    if (before.row) {
      // An update that was under way before the bind does not end the assumption.
      if (node.empty() && before.assumed()) node = nodes_.name(*before.row);
      left = vacate(before);
    }
    pods_.erase(known);
  }
  if (!node.empty() && !pod->finished) occupy(record, node);
  if (!same || left != record.row) {
    if (left) changes.note(change::pod_left, *left);
    if (record.row) changes.note(change::pod_placed, *record.row);
  }
  pods_.emplace(pod->uid, std::move(record));
}

void Ledger::remove(const Shared<Pod>& pod, Changes& changes) {
  const auto known = pods_.find(pod->uid);
  if (known == pods_.end()) return;
  if (known->second.row) changes.note(change::pod_left, vacate(known->second));
  pods_.erase(known);
}

NodeId Ledger::occupy(PodRecord& record, const std::string& node) {
  const auto row = nodes_.add_pod(node, *record.pod);
  record.row = row;
  ++placed_count_;
  if (record.assumed()) ++assumed_count_;
  ++version_;
  return row;
}

NodeId Ledger::vacate(PodRecord& record) {
  if (record.assumed()) --assumed_count_;
  --placed_count_;
  ++version_;
  const auto row = std::exchange(record.row, std::nullopt).value_or(0);
  nodes_.remove_pod(row, *record.pod);
  return row;
}

void Ledger::Trial::place(std::string_view uid, const std::string& node) {
  auto& record = ledger_.pods_.at(uid);
  ledger_.occupy(record, node);
  placed_.push_back(&record);
}

void Ledger::Trial::undo_to(std::size_t size) {
  for (; placed_.size() > size; placed_.pop_back()) ledger_.vacate(*placed_.back());
}

}  // namespace troupe

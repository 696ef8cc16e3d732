#include "core/ledger/node_table.hpp"

#include <ranges>

namespace troupe {

NodeId NodeTable::put(const Shared<Node>& node) {
  const auto row = row_for(node->name);
  if (!present_.contains(row) || rows_[row].node->labels != node->labels) note_new_layout();
  if (present_.contains(row)) clear_node(row);
  rows_[row].node = node;
  ++rows_[row].version;
  resources_.add_node(row, *node);
  index_.add(row, *node);
  present_.insert(row);
  ++count_;
  return row;
}

void NodeTable::remove(NodeId row) {
  note_new_layout();
  clear_node(row);
  free_if_unused(row);
}

NodeId NodeTable::add_pod(const std::string& node_name, const PodRecord& record) {
  const auto& pod = *record.pod;
  const auto row = row_for(node_name);
  rows_[row].pods.push_back(&pod);
  rows_[row].records.push_back(&record);
  ++rows_[row].version;
  resources_.add_pod(row, *pod.demand);
  for (const auto& port : pod.constraints->host_ports) ++ports_[port][row];
  return row;
}

void NodeTable::remove_pod(NodeId row, const PodRecord& record) {
  const auto& pod = *record.pod;
  auto& pods = rows_[row].pods;
  // From the back, because the pod that leaves is most often one just tried.
  const auto index = std::next(std::ranges::find(std::views::reverse(pods), &pod)).base() - pods.begin();
  pods.erase(pods.begin() + index);
  rows_[row].records.erase(rows_[row].records.begin() + index);
  ++rows_[row].version;
  resources_.remove_pod(row, *pod.demand, pods);
  for (const auto& port : pod.constraints->host_ports) {
    auto& users = ports_[port];
    if (--users[row] == 0) users.erase(row);
    if (users.empty()) ports_.erase(port);
  }
  free_if_unused(row);
}

NodeId NodeTable::add_nominee(const std::string& node_name, Nominee nominee) {
  const auto row = row_for(node_name);
  rows_[row].nominees.push_back(nominee);
  count_nominee(row, nominee, +1);
  nominated_.insert(row);
  return row;
}

void NodeTable::remove_nominee(NodeId row, Nominee nominee) {
  std::erase(rows_[row].nominees, nominee);
  count_nominee(row, nominee, -1);
  if (rows_[row].nominees.empty()) nominated_.erase(row);
  free_if_unused(row);
}

void NodeTable::count_nominee(NodeId row, Nominee nominee, int change) {
  ++rows_[row].version;
  resources_.count_held(row, *nominee.pod->demand, nominee.is_reserved ? &Held::reserved : &Held::nominated, change);
  if (!nominee.is_reserved) add_count(nominee_priorities_, nominee.pod->priority, change);
  if (!nominee.pod->constraints->pod_anti_affinity.required.empty()) repelling_nominees_ += change;
}

const Topology& NodeTable::topology(const std::string& key) const {
  const auto [entry, is_new] = topologies_.try_emplace(key);
  auto& made = entry->second;
  if (!is_new) return made;
  made.nodes = none();
  made.domain_of.assign(capacity(), Topology::nowhere);
  if (const auto* label = index_.label(key)) {
    made.nodes |= label->nodes;
    for (const auto& [value, holders] : label->by_value) {
      holders.for_each([&](NodeId row) { made.domain_of[row] = static_cast<Topology::Domain>(made.members.size()); });
      made.members.push_back(holders);
    }
  }
  return made;
}

std::optional<NodeId> NodeTable::find(const std::string& name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end() || !present_.contains(found->second)) return std::nullopt;
  return found->second;
}

NodeId NodeTable::row_for(const std::string& name) {
  const auto [entry, is_new] = by_name_.try_emplace(name);
  if (!is_new) return entry->second;
  if (free_rows_.empty()) {
    if (rows_.size() == capacity()) {
      present_.resize(present_.block_count() + 1);
      resources_.add_block();
      note_new_layout();
    }
    entry->second = static_cast<NodeId>(rows_.size());
    rows_.emplace_back();
  } else {
    entry->second = free_rows_.extract(free_rows_.begin()).value();
  }
  rows_[entry->second].name = name;
  return entry->second;
}

void NodeTable::clear_node(NodeId row) {
  const auto node = std::exchange(rows_[row].node, {});
  resources_.remove_node(row, *node);
  index_.remove(row, *node);
  present_.erase(row);
  --count_;
}

void NodeTable::free_if_unused(NodeId row) {
  if (present_.contains(row) || !rows_[row].pods.empty() || !rows_[row].nominees.empty() || rows_[row].pins > 0) return;
  by_name_.erase(rows_[row].name);
  free_rows_.insert(row);
}

void NodeTable::note_new_layout() {
  ++layout_;
  topologies_.clear();
}

}  // namespace troupe

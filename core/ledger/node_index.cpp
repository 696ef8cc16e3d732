#include "core/ledger/node_index.hpp"

namespace troupe {
namespace {

template <class Map, class Key>
void leave(Map& sets, const Key& key, NodeId row) {
  const auto set = sets.find(key);
  if (set == sets.end()) return;
  set->second.erase(row);
  if (set->second.empty()) sets.erase(set);
}

}  // namespace

void NodeIndex::add(NodeId row, const Node& node) {
  for (const auto& [key, value] : node.labels) {
    auto& entry = labels_[key];
    entry.nodes.insert(row);
    entry.by_value[value].insert(row);
  }
  for (const auto& image : node.images) images_[image->name][image->bytes].insert(row);
  for (const auto& taint : node.taints) taints_[taint].insert(row);
  if (node.unschedulable) cordoned_.insert(row);
}

void NodeIndex::remove(NodeId row, const Node& node) {
  for (const auto& [key, value] : node.labels) {
    auto& entry = labels_[key];
    entry.nodes.erase(row);
    leave(entry.by_value, value, row);
    if (entry.nodes.empty()) labels_.erase(key);
  }
  for (const auto& image : node.images) {
    auto& by_size = images_[image->name];
    leave(by_size, image->bytes, row);
    if (by_size.empty()) images_.erase(image->name);
  }
  for (const auto& taint : node.taints) leave(taints_, taint, row);
  cordoned_.erase(row);
}

const NodeIndex::LabelKey* NodeIndex::label(const std::string& key) const {
  const auto found = labels_.find(key);
  return found == labels_.end() ? nullptr : &found->second;
}

const NodeIndex::BySize* NodeIndex::image(const std::string& name) const {
  const auto found = images_.find(name);
  return found == images_.end() ? nullptr : &found->second;
}

}  // namespace troupe

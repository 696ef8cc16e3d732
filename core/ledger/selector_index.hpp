#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/model/selector.hpp"

namespace troupe {

/// Finds the selectors that may match a set of labels without trying them all. Each is indexed by one of its `In`
/// requirements, called its anchor.
template <class Item>
class SelectorIndex {
 public:
  /// The selector's `In` requirement with the fewest items indexed under it. Null if it has none.
  const Requirement* least_crowded(const Selector& selector) const {
    const Requirement* best = nullptr;
    for (const auto& requirement : selector.requirements) {
      if (requirement.op == Operator::in && (!best || crowd_at(requirement) < crowd_at(*best))) best = &requirement;
    }
    return best;
  }

  /// The anchor must live until the item is erased. An item without one is a candidate for any labels.
  void insert(Item* item, const Requirement* anchor) {
    anchors_[item] = anchor;
    if (!anchor) {
      unanchored_.insert(item);
      return;
    }
    for (const auto& value : anchor->values) by_label_[anchor->key][value].insert(item);
  }

  void erase(Item* item) {
    const auto* anchor = anchors_.extract(item).mapped();
    if (!anchor) {
      unanchored_.erase(item);
      return;
    }
    auto& by_value = by_label_[anchor->key];
    for (const auto& value : anchor->values) {
      by_value[value].erase(item);
      if (by_value[value].empty()) by_value.erase(value);
    }
    if (by_value.empty()) by_label_.erase(anchor->key);
  }

  bool empty() const { return anchors_.empty(); }

  /// In no fixed order.
  template <class Visit>
  void for_each_candidate(const Labels& labels, Visit visit) const {
    if (anchors_.empty()) return;
    for (auto* item : unanchored_) visit(*item);
    for (const auto& [key, value] : labels) {
      if (const auto* items = filed_at(key, value)) {
        for (auto* item : *items) visit(*item);
      }
    }
  }

 private:
  using Items = absl::flat_hash_set<Item*>;

  const Items* filed_at(const std::string& key, const std::string& value) const {
    const auto by_value = by_label_.find(key);
    if (by_value == by_label_.end()) return nullptr;
    const auto items = by_value->second.find(value);
    return items == by_value->second.end() ? nullptr : &items->second;
  }

  std::size_t crowd_at(const Requirement& requirement) const {
    std::size_t crowd = 0;
    for (const auto& value : requirement.values) {
      if (const auto* items = filed_at(requirement.key, value)) crowd += items->size();
    }
    return crowd;
  }

  absl::flat_hash_map<Item*, const Requirement*> anchors_;
  absl::flat_hash_map<std::string, absl::flat_hash_map<std::string, Items>> by_label_;
  Items unanchored_;
};

}  // namespace troupe

#include "core/ledger/selector_counts.hpp"

#include <set>

namespace troupe {

void SelectorCounts::count(const Pod& pod, NodeId row, std::int32_t change) {
  by_anchor_.for_each_candidate(*pod.labels, [&](Tally& tally) {
    if (matches(tally.query, pod)) add_count(tally.counts, row, change);
  });
  if (by_label_.empty()) return;
  for (const auto& [key, value] : *pod.labels) {
    const auto indexed = by_label_.find(key);
    if (indexed == by_label_.end()) continue;
    auto& holders = indexed->second[value];
    if (change > 0) {
      holders[&pod] = row;
    } else if (holders.erase(&pod); holders.empty()) {
      indexed->second.erase(value);
    }
  }
}

void SelectorCounts::namespaces_changed() {
  for (auto next = by_recency_.begin(); next != by_recency_.end();) {
    const auto tally = next++;
    if (std::ranges::any_of(tally->query.terms,
                            [](const PodTerm& term) { return term.namespace_selector.has_value(); }))
      drop(tally);
  }
}

const RowCounts& SelectorCounts::tally(const PodQuery& query) {
  if (const auto known = by_query_.find(query); known != by_query_.end()) {
    by_recency_.splice(by_recency_.begin(), by_recency_, known->second);
    return known->second->counts;
  }
  if (by_recency_.size() == capacity) drop(std::prev(by_recency_.end()));
  auto& made = by_recency_.emplace_front(query);
  by_query_.emplace(query, by_recency_.begin());

  const auto consider = [&](const Pod& pod, NodeId row) {
    if (matches(query, pod)) ++made.counts[row];
  };
  const auto* anchor = narrowest(made.query);
  by_anchor_.insert(&made, anchor);
  if (!anchor) {
    nodes_.for_each_pod(consider);
    return made.counts;
  }
  const auto& by_value = holders_of(anchor->key);
  for (const auto& value : std::set(anchor->values.begin(), anchor->values.end())) {
    if (const auto holders = by_value.find(value); holders != by_value.end()) {
      for (const auto& [pod, row] : holders->second) consider(*pod, row);
    }
  }
  return made.counts;
}

bool SelectorCounts::matches(const PodQuery& query, const Pod& pod) const {
  return !(query.skip_terminating && pod.terminating) && std::ranges::all_of(query.terms, [&](const PodTerm& term) {
    return store_.term_matches(term, query.home, pod);
  });
}

const SelectorCounts::ByValue& SelectorCounts::holders_of(const std::string& key) {
  const auto [entry, is_new] = by_label_.try_emplace(key);
  auto& by_value = entry->second;
  if (is_new) {
    nodes_.for_each_pod([&](const Pod& pod, NodeId row) {
      if (const auto* value = pod.labels->find(key)) by_value[*value][&pod] = row;
    });
  }
  return by_value;
}

/// The `In` requirement that the fewest pods match, or null.
const Requirement* SelectorCounts::narrowest(const PodQuery& query) {
  const Requirement* best = nullptr;
  std::size_t fewest = 0;
  for (const auto& term : query.terms) {
    if (!term.selector) continue;
    for (const auto& requirement : term.selector->requirements) {
      if (requirement.op != Operator::in) continue;
      const auto& by_value = holders_of(requirement.key);
      std::size_t pods = 0;
      for (const auto& value : requirement.values) {
        if (const auto holders = by_value.find(value); holders != by_value.end()) pods += holders->second.size();
      }
      if (best && pods >= fewest) continue;
      best = &requirement;
      fewest = pods;
    }
  }
  return best;
}

void SelectorCounts::drop(Tallies::iterator tally) {
  by_anchor_.erase(&*tally);
  by_query_.erase(tally->query);
  by_recency_.erase(tally);
}

}  // namespace troupe

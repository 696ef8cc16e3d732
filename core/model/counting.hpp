#pragma once

namespace troupe {

/// Adds to a count in a map that holds no zeros.
template <class Counts, class Key, class Change>
void add_count(Counts& counts, const Key& key, Change change) {
  const auto entry = counts.try_emplace(key).first;
  entry->second += change;
  if (entry->second == 0) counts.erase(entry);
}

template <class Counts, class Key>
bool has_key_below(const Counts& counts, const Key& key) {
  return !counts.empty() && counts.begin()->first < key;
}

}  // namespace troupe

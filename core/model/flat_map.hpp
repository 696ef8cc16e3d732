#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace troupe {

/// A small map from names to values, sorted and in one allocation.
template <class Value>
class FlatMap {
 public:
  using Entry = std::pair<std::string, Value>;

  FlatMap() = default;
  FlatMap(std::initializer_list<Entry> entries) : FlatMap{std::vector<Entry>{entries}} {}

  /// If a name is repeated, the last entry wins.
  explicit FlatMap(std::vector<Entry> entries) : entries_{std::move(entries)} {
    if (std::ranges::adjacent_find(entries_, std::greater_equal{}, &Entry::first) == entries_.end()) return;
    std::ranges::reverse(entries_);
    std::ranges::stable_sort(entries_, {}, &Entry::first);
    entries_.erase(std::ranges::unique(entries_, {}, &Entry::first).begin(), entries_.end());
  }

  const Value* find(std::string_view name) const {
    const auto at = position(name);
    return at != entries_.end() && at->first == name ? &at->second : nullptr;
  }

  bool contains(std::string_view name) const { return find(name) != nullptr; }

  /// The value, or a default-constructed one.
  Value get(std::string_view name) const {
    const auto* value = find(name);
    return value ? *value : Value{};
  }

  Value& operator[](std::string_view name) {
    auto at = entries_.begin() + (position(name) - entries_.cbegin());
    if (at == entries_.end() || at->first != name) at = entries_.emplace(at, name, Value{});
    return at->second;
  }

  /// Copies the entries whose names are missing here.
  void fill_from(const FlatMap& other) {
    for (const auto& [name, value] : other) {
      if (!contains(name)) (*this)[name] = value;
    }
  }

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }

  bool operator==(const FlatMap&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash state, const FlatMap& map) {  // NOLINT(readability-identifier-naming)
    return Hash::combine(std::move(state), map.entries_);
  }

 private:
  auto position(std::string_view name) const {
    return std::ranges::lower_bound(entries_, name, {},
                                    [](const Entry& entry) { return std::string_view{entry.first}; });
  }

  std::vector<Entry> entries_;
};

}  // namespace troupe

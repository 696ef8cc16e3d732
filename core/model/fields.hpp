#pragma once

#include <chrono>
#include <optional>

#include <boost/pfr/core.hpp>

// Hashes a plain struct by all its fields, so that one that is added later cannot be missed.

namespace troupe {

template <class T>
concept Record = std::is_class_v<T> && std::is_aggregate_v<T>;

namespace detail {

template <class Hash, class T>
Hash hash_field(Hash state, const T& field) {
  return Hash::combine(std::move(state), field);
}

template <class Hash, class Rep, class Period>
Hash hash_field(Hash state, const std::chrono::duration<Rep, Period>& field) {
  return Hash::combine(std::move(state), field.count());
}

// Debian's Abseil hashes only an optional of its own.
template <class Hash, class T>
Hash hash_field(Hash state, const std::optional<T>& field) {
  return field ? Hash::combine(hash_field(std::move(state), *field), true) : Hash::combine(std::move(state), false);
}

}  // namespace detail

template <class Hash, Record T>
Hash AbslHashValue(Hash state, const T& record) {  // NOLINT(readability-identifier-naming): Abseil's hook
  boost::pfr::for_each_field(record, [&](const auto& field) { state = detail::hash_field(std::move(state), field); });
  return state;
}

}  // namespace troupe

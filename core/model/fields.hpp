#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

// Reaches the fields of a plain struct, so that hashing and the wire format cannot miss one that is added later.

namespace troupe {

template <class T>
concept Record = std::is_class_v<T> && std::is_aggregate_v<T>;

namespace detail {

struct AnyField {
  template <class T>
  operator T() const;
};

template <class T, class... Seen>
consteval std::size_t field_count() {
  if constexpr (requires { T{Seen{}..., AnyField{}}; }) {
    return field_count<T, Seen..., AnyField>();
  } else {
    return sizeof...(Seen);
  }
}

}  // namespace detail

#define TROUPE_TIE_IF(n, ...)     \
  if constexpr (count == (n)) {   \
    auto& [__VA_ARGS__] = record; \
    return std::tie(__VA_ARGS__); \
  }

/// A tuple of references to every field, in order of declaration.
template <Record T>
auto tie_fields([[maybe_unused]] T& record) {
  constexpr auto count = detail::field_count<std::remove_const_t<T>>();
  static_assert(count <= 25, "add a line below");
  if constexpr (count == 0) return std::tuple<>{};
  TROUPE_TIE_IF(1, a)
  TROUPE_TIE_IF(2, a, b)
  TROUPE_TIE_IF(3, a, b, c)
  TROUPE_TIE_IF(4, a, b, c, d)
  TROUPE_TIE_IF(5, a, b, c, d, e)
  TROUPE_TIE_IF(6, a, b, c, d, e, f)
  TROUPE_TIE_IF(7, a, b, c, d, e, f, g)
  TROUPE_TIE_IF(8, a, b, c, d, e, f, g, h)
  TROUPE_TIE_IF(9, a, b, c, d, e, f, g, h, i)
  TROUPE_TIE_IF(10, a, b, c, d, e, f, g, h, i, j)
  TROUPE_TIE_IF(11, a, b, c, d, e, f, g, h, i, j, k)
  TROUPE_TIE_IF(12, a, b, c, d, e, f, g, h, i, j, k, l)
  TROUPE_TIE_IF(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  TROUPE_TIE_IF(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  TROUPE_TIE_IF(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  TROUPE_TIE_IF(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  TROUPE_TIE_IF(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  TROUPE_TIE_IF(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  TROUPE_TIE_IF(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  TROUPE_TIE_IF(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  TROUPE_TIE_IF(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  TROUPE_TIE_IF(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  TROUPE_TIE_IF(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  TROUPE_TIE_IF(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
  TROUPE_TIE_IF(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
}

#undef TROUPE_TIE_IF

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
  std::apply([&](const auto&... field) { ((state = detail::hash_field(std::move(state), field)), ...); },
             tie_fields(record));
  return state;
}

}  // namespace troupe

#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace troupe {

using Int128 = __int128;

inline constexpr std::int64_t max_amount = std::numeric_limits<std::int64_t>::max();

/// For amounts that are not negative.
constexpr std::int64_t saturating_add(std::int64_t a, std::int64_t b) {
  return a > max_amount - b ? max_amount : a + b;
}

constexpr std::int64_t saturated(Int128 amount) {
  return static_cast<std::int64_t>(std::clamp<Int128>(amount, 0, max_amount));
}

/// A Kubernetes quantity, exact to a thousandth as in the API server's resource lists. It saturates at 2^63 - 1.
class Quantity {
 public:
  constexpr Quantity() = default;
  static constexpr Quantity from_millis(std::int64_t millis) { return Quantity{millis}; }
  static constexpr Quantity from_units(std::int64_t units) { return Quantity{Int128{units} * 1000}; }
  /// Rounds away from zero.
  static std::optional<Quantity> parse(std::string_view text);

  std::int64_t millis() const;
  /// Rounded up.
  std::int64_t units() const;
  bool is_whole() const { return millis_ % 1000 == 0; }
  /// The shortest exact spelling with a decimal or a binary suffix.
  std::string text() const;

  Quantity& operator+=(Quantity other);
  auto operator<=>(const Quantity&) const = default;

 private:
  constexpr explicit Quantity(Int128 millis) : millis_{millis} {}

  Int128 millis_ = 0;
};

}  // namespace troupe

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
  static constexpr std::int64_t nanos_per_unit = 1'000'000'000;
  /// Where `parse_nanos` saturates: about 10^27 units.
  static constexpr Int128 max_nanos = Int128{1} << 120;

  constexpr Quantity() = default;
  static constexpr Quantity from_millis(std::int64_t millis) { return Quantity{millis}; }
  static constexpr Quantity from_units(std::int64_t units) { return Quantity{Int128{units} * 1000}; }
  /// Rounds away from zero.
  static std::optional<Quantity> parse(std::string_view text);
  /// The text in billionths, which is how finely Kubernetes reads a quantity outside a resource list.
  static std::optional<Int128> parse_nanos(std::string_view text);

  std::int64_t millis() const;
  Int128 nanos() const { return millis_ * (nanos_per_unit / 1000); }
  /// Rounded up.
  std::int64_t units() const;
  bool is_whole() const { return millis_ % 1000 == 0; }
  /// Whether it may stand for something further from zero.
  bool is_saturated() const;
  /// The shortest exact spelling with a decimal or a binary suffix.
  std::string text() const;

  Quantity& operator+=(Quantity other);
  auto operator<=>(const Quantity&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash state, Quantity quantity) {  // NOLINT(readability-identifier-naming)
    return Hash::combine(std::move(state), quantity.millis());
  }

 private:
  constexpr explicit Quantity(Int128 millis) : millis_{millis} {}

  Int128 millis_ = 0;
};

}  // namespace troupe

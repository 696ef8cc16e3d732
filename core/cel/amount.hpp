#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/model/quantity.hpp"

namespace troupe::cel {

/// A quantity as CEL has it: exact to a billionth. Of one that is too large only a bound is known, and whatever the
/// bound cannot answer throws a Refusal.
class Amount {
 public:
  explicit Amount(Quantity quantity) : Amount{quantity.nanos(), quantity.is_saturated()} {}
  explicit Amount(std::int64_t units) : Amount{Int128{units} * Quantity::nanos_per_unit, false} {}
  static std::optional<Amount> parse(std::string_view text);

  int sign() const { return nanos_ < 0 ? -1 : static_cast<int>(nanos_ > 0); }
  /// If it is whole and fits.
  std::optional<std::int64_t> to_integer() const;
  double to_double() const;

  Amount operator-() const { return {-nanos_, is_bound_}; }
  Amount operator+(const Amount& other) const;
  std::strong_ordering operator<=>(const Amount& other) const;

 private:
  Amount(Int128 nanos, bool is_bound) : nanos_{nanos}, is_bound_{is_bound} {}
  static Amount from_nanos(Int128 nanos);

  Int128 exact_nanos() const;

  Int128 nanos_;
  /// The true amount may be further from zero.
  bool is_bound_;
};

}  // namespace troupe::cel

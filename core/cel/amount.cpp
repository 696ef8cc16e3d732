#include "core/cel/amount.hpp"

#include <algorithm>

#include "core/cel/limits.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

[[noreturn]] void refuse_amount() { throw Refusal{"a quantity is too large for an exact answer"}; }

}  // namespace

std::optional<Amount> Amount::parse(std::string_view text) {
  // Only manifests may pad a quantity.
  if (trimmed(text) != text) return std::nullopt;
  const auto nanos = Quantity::parse_nanos(text);
  if (!nanos) return std::nullopt;
  return from_nanos(*nanos);
}

Amount Amount::from_nanos(Int128 nanos) {
  constexpr auto limit = Quantity::max_nanos;
  return {std::clamp(nanos, -limit, limit), nanos <= -limit || nanos >= limit};
}

std::optional<std::int64_t> Amount::to_integer() const {
  const auto units = nanos_ / Quantity::nanos_per_unit;
  if (units != static_cast<std::int64_t>(units) || exact_nanos() % Quantity::nanos_per_unit != 0) return std::nullopt;
  return static_cast<std::int64_t>(units);
}

double Amount::to_double() const {
  // Whole amounts would be rounded twice if they were divided as doubles.
  if (const auto units = to_integer()) return static_cast<double>(*units);
  return static_cast<double>(exact_nanos()) / Quantity::nanos_per_unit;
}

Amount Amount::operator+(const Amount& other) const { return from_nanos(exact_nanos() + other.exact_nanos()); }

std::strong_ordering Amount::operator<=>(const Amount& other) const {
  const auto may_reach = [](const Amount& a, const Amount& b) {
    return a.is_bound_ && (a.sign() > 0 ? b.nanos_ >= a.nanos_ : b.nanos_ <= a.nanos_);
  };
  if (may_reach(*this, other) || may_reach(other, *this)) refuse_amount();
  return nanos_ <=> other.nanos_;
}

Int128 Amount::exact_nanos() const {
  if (is_bound_) refuse_amount();
  return nanos_;
}

}  // namespace troupe::cel

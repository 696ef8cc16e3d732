#include "core/model/quantity.hpp"

#include <algorithm>
#include <array>

#include "core/model/text.hpp"

namespace troupe {
namespace {

constexpr Int128 max_millis = Int128{max_amount} * 1000;
constexpr std::string_view decimal_suffixes = "kMGTPE";
constexpr std::string_view binary_suffixes = "KMGTPE";

struct Scale {
  std::int64_t tens = 0;
  int kibis = 0;
};

std::optional<Scale> parse_suffix(std::string_view suffix) {
  if (suffix.empty()) return Scale{};
  if (suffix.size() == 1) {
    if (const auto at = std::string_view{"mun"}.find(suffix[0]); at != std::string_view::npos) {
      return Scale{.tens = -3 * static_cast<int>(at + 1)};
    }
    if (const auto at = decimal_suffixes.find(suffix[0]); at != std::string_view::npos) {
      return Scale{.tens = 3 * static_cast<std::int64_t>(at + 1)};
    }
    return std::nullopt;
  }
  if (const auto at = binary_suffixes.find(suffix[0]); suffix.substr(1) == "i" && at != std::string_view::npos) {
    return Scale{.kibis = static_cast<int>(at + 1)};
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return std::nullopt;
  const auto exponent = parse_integer(suffix.substr(1));
  if (!exponent) return std::nullopt;
  constexpr std::int64_t beyond_any_text = std::int64_t{1} << 40;
  return Scale{.tens = std::clamp(*exponent, -beyond_any_text, beyond_any_text)};
}

/// Long multiplication keeps any number of decimals exact.
void multiply_by_1024(std::string& digits) {
  int carry = 0;
  for (auto i = digits.size(); i-- > 0;) {
    carry += (digits[i] - '0') * 1024;
    digits[i] = static_cast<char>('0' + (carry % 10));
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

/// digits * 10^exponent, rounded up and saturated.
Int128 scaled(std::string_view digits, std::int64_t exponent, Int128 limit) {
  const auto dropped = std::min<std::size_t>(digits.size(), std::max<std::int64_t>(0, -exponent));
  Int128 value = 0;
  for (const char digit : digits.substr(0, digits.size() - dropped)) {
    value = std::min(limit, (value * 10) + (digit - '0'));
  }
  if (digits.find_first_not_of('0', digits.size() - dropped) != std::string_view::npos) ++value;
  for (; exponent > 0 && value > 0 && value < limit; --exponent) value *= 10;
  return std::min(value, limit);
}

/// The text in units of 10^-places. Kubernetes caps binary quantities lower than others.
std::optional<Int128> parse_scaled(std::string_view text, int places, Int128 limit, Int128 binary_limit) {
  text = trimmed(text);
  if (text.empty()) return std::nullopt;
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);

  std::string digits;
  const auto take_digits = [&] {
    const auto count = std::min(text.size(), text.find_first_not_of("0123456789"));
    digits += text.substr(0, count);
    text.remove_prefix(count);
    return static_cast<std::int64_t>(count);
  };
  take_digits();
  std::int64_t decimals = 0;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    decimals = take_digits();
  }
  const auto scale = parse_suffix(text);
  if (!scale) return std::nullopt;
  for (int i = 0; i < scale->kibis; ++i) multiply_by_1024(digits);
  const auto value = scaled(digits, scale->tens + places - decimals, scale->kibis > 0 ? binary_limit : limit);
  return negative ? -value : value;
}

std::string digits_of(Int128 number) {
  std::string digits;
  for (auto rest = number < 0 ? -number : number; rest > 0; rest /= 10)
    digits.insert(digits.begin(), static_cast<char>('0' + (rest % 10)));
  return cat(number < 0 ? "-" : "", digits);
}

std::string with_suffix(std::int64_t units, std::int64_t base, std::string_view suffixes, std::string_view tail) {
  std::size_t power = 0;
  for (; units != 0 && units % base == 0; ++power) units /= base;
  return power == 0 ? cat(units) : cat(units, suffixes.substr(power - 1, 1), tail);
}

}  // namespace

std::optional<Quantity> Quantity::parse(std::string_view text) {
  const auto millis = parse_scaled(text, 3, max_millis, max_millis);
  if (!millis) return std::nullopt;
  return Quantity{*millis};
}

std::optional<Int128> Quantity::parse_nanos(std::string_view text) {
  return parse_scaled(text, 9, max_nanos, Int128{max_amount} * nanos_per_unit);
}

std::int64_t Quantity::millis() const {
  return static_cast<std::int64_t>(std::clamp<Int128>(millis_, -max_amount, max_amount));
}

std::int64_t Quantity::units() const { return static_cast<std::int64_t>((millis_ + (millis_ > 0 ? 999 : 0)) / 1000); }

bool Quantity::is_saturated() const { return millis_ >= max_millis || millis_ <= -max_millis; }

std::string Quantity::text() const {
  if (!is_whole()) return cat(digits_of(millis_), "m");
  auto decimal = with_suffix(units(), 1000, decimal_suffixes, "");
  auto binary = with_suffix(units(), 1024, binary_suffixes, "i");
  return binary.size() < decimal.size() ? binary : decimal;
}

Quantity& Quantity::operator+=(Quantity other) {
  millis_ = std::clamp(millis_ + other.millis_, -max_millis, max_millis);
  return *this;
}

}  // namespace troupe

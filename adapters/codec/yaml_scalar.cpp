#include "adapters/codec/yaml_scalar.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <limits>

#include "core/model/text.hpp"

namespace troupe {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

std::optional<std::string> resolve_integer(std::string_view digits, bool negative) {
  int base = digits.size() > 1 && digits.front() == '0' ? 8 : 10;
  if (const auto prefix = std::string_view{"xXoObB"}.find(digits.size() > 2 ? digits[1] : ' ');
      base == 8 && prefix != std::string_view::npos) {
    base = std::array{16, 8, 2}.at(prefix / 2);
    digits.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc{} || end != digits.end()) return std::nullopt;
  if (negative && value > std::numeric_limits<std::int64_t>::max()) return std::nullopt;
  return cat(negative && value != 0 ? "-" : "", value);
}

std::optional<std::string> resolve_real(std::string_view digits, bool negative) {
  double value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc{} || end != digits.end()) return std::nullopt;
  std::array<char, 32> text{};
  // The JSON parser accepts a number beyond 64 bits only with an exponent.
  const auto format = value < 1e18 ? std::chars_format::general : std::chars_format::scientific;
  return std::string{text.data(), std::to_chars(text.begin(), text.end(), negative ? -value : value, format).ptr};
}

}  // namespace

std::optional<std::string> resolve_plain_scalar(std::string_view text) {
  if (text.size() <= 5) {
    if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return "null";
    if (is_one_of(text, {"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"})) return "true";
    if (is_one_of(text, {"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"})) return "false";
  }
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.substr(0, 1).find_first_of(".0123456789") != 0) return std::nullopt;
  if (is_one_of(text, {".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN"})) return "";
  std::string digits{text};
  std::erase(digits, '_');
  auto integer = resolve_integer(digits, negative);
  return integer ? integer : resolve_real(digits, negative);
}

}  // namespace troupe

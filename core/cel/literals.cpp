#include "core/cel/literals.hpp"

#include <charconv>
#include <cmath>

#include <absl/strings/charconv.h>

#include "core/cel/utf8.hpp"

namespace troupe::cel {
namespace {

/// Removes the prefix if the text has it.
bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool present = text.starts_with(prefix);
  if (present) text.remove_prefix(prefix.size());
  return present;
}

/// Moves the escape that `rest` starts with, after its backslash, to `out`. False if it is not valid.
bool take_escape(std::string_view& rest, bool is_bytes, std::string& out) {
  constexpr std::string_view letters = "abfnrtv\\?\"'`";
  constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\?\"'`";
  if (const auto at = letters.find(rest.front()); at != std::string_view::npos) {
    out += meanings[at];
    rest.remove_prefix(1);
    return true;
  }

  std::size_t digits = 3;
  if (take_prefix(rest, "x") || take_prefix(rest, "X")) {
    digits = 2;
  } else if (take_prefix(rest, "u")) {
    digits = 4;
  } else if (take_prefix(rest, "U")) {
    digits = 8;
  }
  const bool is_unicode = digits > 3;
  const auto number = parse_unsigned(rest.substr(0, digits), digits == 3 ? 8 : 16);
  if (!number || rest.size() < digits) return false;
  if (is_unicode ? is_bytes || !is_code_point(*number) : *number > 0xff) return false;
  rest.remove_prefix(digits);
  if (is_bytes) {
    out += static_cast<char>(*number);
  } else {
    append_code_point(out, *number);
  }
  return true;
}

}  // namespace

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

std::optional<double> parse_double(std::string_view text) {
  if (!text.starts_with("+-")) take_prefix(text, "+");
  double number = 0;
  // Unlike the standard one, this tells underflow from overflow.
  const auto [end, error] = absl::from_chars(text.begin(), text.end(), number);
  const bool is_underflow = error == std::errc::result_out_of_range && std::abs(number) < 1;
  if ((error != std::errc{} && !is_underflow) || end != text.end()) return std::nullopt;
  return number;
}

Value integer_literal(std::string_view token) {
  const bool negative = take_prefix(token, "-");
  const bool is_unsigned = token.ends_with('u') || token.ends_with('U');
  if (is_unsigned) token.remove_suffix(1);
  const int base = take_prefix(token, "0x") ? 16 : 10;
  if (const auto magnitude = parse_unsigned(token, base)) {
    if (is_unsigned && !negative) return Value::unsigned_integer(*magnitude);
    const auto number = negative ? -Int128{*magnitude} : Int128{*magnitude};
    const auto narrowed = static_cast<std::int64_t>(number);
    if (!is_unsigned && narrowed == number) return Value::integer(narrowed);
  }
  return Value::error("the number is out of range");
}

Value double_literal(std::string_view token) {
  const auto number = parse_double(token);
  return number ? Value::real(*number) : Value::error("the number is out of range");
}

Value quoted_literal(std::string_view token) {
  const auto prefix = token.substr(0, token.find_first_of("'\""));
  const bool is_raw = prefix.find_first_of("rR") != std::string_view::npos;
  const bool is_bytes = prefix.find_first_of("bB") != std::string_view::npos;
  token.remove_prefix(prefix.size());
  const std::size_t quotes = token.starts_with("'''") || token.starts_with(R"(""")") ? 3 : 1;

  std::string text;
  for (auto rest = token.substr(quotes, token.size() - (2 * quotes)); !rest.empty();) {
    if (!is_raw && take_prefix(rest, "\\")) {
      if (!take_escape(rest, is_bytes, text)) return Value::error("the string has a bad escape");
    } else if (take_prefix(rest, "\r\n") || take_prefix(rest, "\r")) {
      text += '\n';
    } else {
      text += rest.front();
      rest.remove_prefix(1);
    }
  }
  return is_bytes ? Value::bytes(std::move(text)) : Value::string(std::move(text));
}

}  // namespace troupe::cel

#include <array>
#include <charconv>
#include <cmath>

#include "core/cel/functions.hpp"
#include "core/cel/literals.hpp"
#include "core/cel/utf8.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

Value unchanged(const Call& call) { return call[0]; }

Value not_convertible(const Call& call, Type target) {
  return Value::error(cat("type conversion error from ", in_quotes(call[0].text()), " to ", name_of(target)));
}

Value int_of_uint(const Call& call) {
  if (call[0].as_uint() > max_amount) return Value::error("integer overflow");
  return Value::integer(static_cast<std::int64_t>(call[0].as_uint()));
}

Value int_of_double(const Call& call) {
  const auto number = call[0].as_double();
  return std::abs(number) < 0x1p63 ? Value::integer(static_cast<std::int64_t>(number))
                                   : Value::error("integer overflow");
}

Value int_of_string(const Call& call) {
  const auto number = parse_integer(call[0].text());
  return number ? Value::integer(*number) : not_convertible(call, Type::integer);
}

Value uint_of_int(const Call& call) {
  return call[0].as_int() < 0 ? Value::error("unsigned integer overflow") : Value::unsigned_integer(call[0].as_int());
}

Value uint_of_double(const Call& call) {
  const auto number = call[0].as_double();
  if (number >= 0 && number < 0x1p64) return Value::unsigned_integer(static_cast<std::uint64_t>(number));
  return Value::error("unsigned integer overflow");
}

Value uint_of_string(const Call& call) {
  const auto number = parse_unsigned(call[0].text());
  return number ? Value::unsigned_integer(*number) : not_convertible(call, Type::unsigned_integer);
}

Value double_of_int(const Call& call) { return Value::real(static_cast<double>(call[0].as_int())); }

Value double_of_uint(const Call& call) { return Value::real(static_cast<double>(call[0].as_uint())); }

Value double_of_string(const Call& call) {
  const auto number = parse_double(call[0].text());
  return number ? Value::real(*number) : not_convertible(call, Type::real);
}

Value bool_of_string(const Call& call) {
  for (const auto* spelling : {"1", "t", "T", "true", "True", "TRUE"}) {
    if (call[0].text() == spelling) return Value::boolean(true);
  }
  for (const auto* spelling : {"0", "f", "F", "false", "False", "FALSE"}) {
    if (call[0].text() == spelling) return Value::boolean(false);
  }
  return not_convertible(call, Type::boolean);
}

Value string_of_scalar(const Call& call) { return Value::string(scalar_text(call[0])); }

Value string_of_bytes(const Call& call) {
  if (!is_utf8(call[0].text())) return Value::error("invalid UTF-8 in bytes, cannot convert to string");
  return call[0].substring(call[0].text());
}

/// As Go's `%g` prints it.
std::string double_text(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "+Inf" : "-Inf";
  std::array<char, 32> buffer{};
  return {buffer.begin(), std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::general).ptr};
}

}  // namespace

std::string scalar_text(const Value& value) {
  if (value.is(Type::integer)) return cat(value.as_int());
  if (value.is(Type::unsigned_integer)) return cat(value.as_uint());
  if (value.is(Type::real)) return double_text(value.as_double());
  return value.as_bool() ? "true" : "false";
}

Overloads conversion_overloads() {
  using enum Type;
  using enum Style;
  return {
      {"dyn", global, {any}, unchanged},
      {"type", global, {any}, [](const Call& c) { return Value::of_type(c[0].type()); }},
      {"int", global, {integer}, unchanged},
      {"int", global, {unsigned_integer}, int_of_uint},
      {"int", global, {real}, int_of_double},
      {"int", global, {string}, int_of_string},
      {"uint", global, {unsigned_integer}, unchanged},
      {"uint", global, {integer}, uint_of_int},
      {"uint", global, {real}, uint_of_double},
      {"uint", global, {string}, uint_of_string},
      {"double", global, {real}, unchanged},
      {"double", global, {integer}, double_of_int},
      {"double", global, {unsigned_integer}, double_of_uint},
      {"double", global, {string}, double_of_string},
      {"bool", global, {boolean}, unchanged},
      {"bool", global, {string}, bool_of_string},
      {"string", global, {string}, unchanged},
      {"string", global, {boolean}, string_of_scalar},
      {"string", global, {integer}, string_of_scalar},
      {"string", global, {unsigned_integer}, string_of_scalar},
      {"string", global, {real}, string_of_scalar},
      {"string", global, {bytes}, string_of_bytes},
      {"bytes", global, {bytes}, unchanged},
      {"bytes", global, {string}, [](const Call& c) { return Value::bytes(std::string{c[0].text()}); }},
  };
}

}  // namespace troupe::cel

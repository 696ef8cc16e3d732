#include "core/cel/functions.hpp"

namespace troupe::cel {
namespace {

bool is_zero_value(const Value& value) {
  if (value.is_number()) return std::is_eq(compare_numbers(value, Value::integer(0)));
  if (value.is(Type::boolean)) return !value.as_bool();
  if (value.is(Type::string) || value.is(Type::bytes)) return value.text().empty();
  if (value.is(Type::list)) return value.as_list().empty();
  if (value.is(Type::map)) return value.as_map().size() == 0;
  return value.is(Type::null);
}

Value optional_unless_zero(const Call& call) { return is_zero_value(call[0]) ? Value::none() : Value::some(call[0]); }

Value held_value(const Call& call) {
  const auto* value = call[0].as_optional();
  return value ? *value : Value::error("optional.none() dereference");
}

Value first_element(const Call& call) {
  const auto& list = call[0].as_list();
  return list.empty() ? Value::none() : Value::some(list.front());
}

Value last_element(const Call& call) {
  const auto& list = call[0].as_list();
  return list.empty() ? Value::none() : Value::some(list.back());
}

}  // namespace

Overloads optional_overloads() {
  using enum Type;
  using enum Style;
  return {
      {"optional.of", global, {any}, [](const Call& c) { return Value::some(c[0]); }},
      {"optional.ofNonZeroValue", global, {any}, optional_unless_zero},
      {"optional.none", global, {}, [](const Call&) { return Value::none(); }},
      {"hasValue", method, {optional}, [](const Call& c) { return Value::boolean(c[0].as_optional() != nullptr); }},
      {"value", method, {optional}, held_value},
      {"first", method, {list}, first_element},
      {"last", method, {list}, last_element},
  };
}

}  // namespace troupe::cel

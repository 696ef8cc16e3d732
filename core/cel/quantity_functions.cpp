#include "core/cel/comparison.hpp"
#include "core/cel/functions.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

Value quantity_of_string(const Call& call) {
  const auto amount = Amount::parse(call[0].text());
  return amount ? Value::quantity(*amount) : Value::error(cat(in_quotes(call[0].text()), " is not a quantity"));
}

Value is_quantity(const Call& call) { return Value::boolean(Amount::parse(call[0].text()).has_value()); }

int quantity_order(const Call& call) { return sign_of(call[0].as_quantity() <=> call[1].as_quantity()); }

Amount amount_of(const Value& value) { return value.is(Type::integer) ? Amount{value.as_int()} : value.as_quantity(); }

Value add_quantities(const Call& call) { return Value::quantity(amount_of(call[0]) + amount_of(call[1])); }

Value subtract_quantities(const Call& call) { return Value::quantity(amount_of(call[0]) + -amount_of(call[1])); }

Value quantity_is_integer(const Call& call) { return Value::boolean(call[0].as_quantity().to_integer().has_value()); }

Value quantity_as_integer(const Call& call) {
  const auto number = call[0].as_quantity().to_integer();
  return number ? Value::integer(*number) : Value::error("cannot convert value to integer");
}

Value quantity_as_double(const Call& call) { return Value::real(call[0].as_quantity().to_double()); }

}  // namespace

Overloads quantity_overloads() {
  using enum Type;
  using enum Style;
  return {
      {"quantity", global, {string}, quantity_of_string},
      {"isQuantity", global, {string}, is_quantity},
      {"sign", global, {quantity}, [](const Call& c) { return Value::integer(c[0].as_quantity().sign()); }},
      {"compareTo", method, {quantity, quantity}, [](const Call& c) { return Value::integer(quantity_order(c)); }},
      {"isLessThan", method, {quantity, quantity}, [](const Call& c) { return Value::boolean(quantity_order(c) < 0); }},
      {"isGreaterThan",
       method,
       {quantity, quantity},
       [](const Call& c) { return Value::boolean(quantity_order(c) > 0); }},
      {"add", method, {quantity, quantity}, add_quantities},
      {"add", method, {quantity, integer}, add_quantities},
      {"sub", method, {quantity, quantity}, subtract_quantities},
      {"sub", method, {quantity, integer}, subtract_quantities},
      {"isInteger", method, {quantity}, quantity_is_integer},
      {"asInteger", method, {quantity}, quantity_as_integer},
      {"asApproximateFloat", method, {quantity}, quantity_as_double},
  };
}

}  // namespace troupe::cel

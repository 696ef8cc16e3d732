#include <functional>
#include <utility>

#include "core/cel/comparison.hpp"
#include "core/cel/functions.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

Value checked_int(Int128 number) {
  const auto narrowed = static_cast<std::int64_t>(number);
  return narrowed == number ? Value::integer(narrowed) : Value::error("integer overflow");
}

Value checked_uint(Int128 number) {
  if (number < 0 || number >= Int128{1} << 64) return Value::error("unsigned integer overflow");
  return Value::unsigned_integer(static_cast<std::uint64_t>(number));
}

/// Of two ints or two uints.
template <class Operation>
Value whole_arithmetic(const Call& call) {
  if (call[0].is(Type::integer)) return checked_int(Operation{}(Int128{call[0].as_int()}, Int128{call[1].as_int()}));
  return checked_uint(Operation{}(Int128{call[0].as_uint()}, Int128{call[1].as_uint()}));
}

template <class Operation>
Value real_arithmetic(const Call& call) {
  return Value::real(Operation{}(call[0].as_double(), call[1].as_double()));
}

/// The product of two uints may not fit even 128 signed bits.
Value multiply_uints(const Call& call) {
  std::uint64_t product = 0;
  if (__builtin_mul_overflow(call[0].as_uint(), call[1].as_uint(), &product)) {
    return Value::error("unsigned integer overflow");
  }
  return Value::unsigned_integer(product);
}

bool divides_by_zero(const Call& call) { return std::is_eq(compare_numbers(call[1], Value::integer(0))); }

Value whole_quotient(const Call& call) {
  return divides_by_zero(call) ? Value::error("division by zero") : whole_arithmetic<std::divides<>>(call);
}

Value whole_remainder(const Call& call) {
  if (divides_by_zero(call)) return Value::error("modulus by zero");
  // It overflows whenever the quotient does.
  const auto quotient = whole_quotient(call);
  return quotient.is(Type::error) ? quotient : whole_arithmetic<std::modulus<>>(call);
}

Value concatenate_lists(const Call& call) {
  const auto& first = call[0].as_list();
  const auto& second = call[1].as_list();
  call.budget.spend(first.size() + second.size());
  List joined;
  joined.reserve(first.size() + second.size());
  joined.insert(joined.end(), first.begin(), first.end());
  joined.insert(joined.end(), second.begin(), second.end());
  return Value::list(std::move(joined));
}

Value equality(const Call& call) {
  // Kubernetes' versions object to other types, though not in `!=`.
  if (call[0].is(Type::version) && !call[1].is(Type::version) && !call[1].is(Type::null)) {
    return no_such_overload("==", call.arguments);
  }
  return Value::boolean(are_equal(call[0], call[1], call.budget));
}

template <class Holds>
Value relation(const Call& call) {
  const auto order = order_of(call[0], call[1], call.budget);
  return order.is(Type::error) ? order : Value::boolean(Holds{}(order.as_int(), 0));
}

}  // namespace

Overloads operator_overloads() {
  using enum Type;
  using enum Style;
  return {
      {"!", global, {boolean}, [](const Call& c) { return Value::boolean(!c[0].as_bool()); }},
      {"-", global, {integer}, [](const Call& c) { return checked_int(-Int128{c[0].as_int()}); }},
      {"-", global, {real}, [](const Call& c) { return Value::real(-c[0].as_double()); }},
      {"+", global, {integer, integer}, whole_arithmetic<std::plus<>>},
      {"+", global, {unsigned_integer, unsigned_integer}, whole_arithmetic<std::plus<>>},
      {"+", global, {real, real}, real_arithmetic<std::plus<>>},
      {"+", global, {string, string}, [](const Call& c) { return Value::string(cat(c[0].text(), c[1].text())); }},
      {"+", global, {bytes, bytes}, [](const Call& c) { return Value::bytes(cat(c[0].text(), c[1].text())); }},
      {"+", global, {list, list}, concatenate_lists},
      {"-", global, {integer, integer}, whole_arithmetic<std::minus<>>},
      {"-", global, {unsigned_integer, unsigned_integer}, whole_arithmetic<std::minus<>>},
      {"-", global, {real, real}, real_arithmetic<std::minus<>>},
      {"*", global, {integer, integer}, whole_arithmetic<std::multiplies<>>},
      {"*", global, {unsigned_integer, unsigned_integer}, multiply_uints},
      {"*", global, {real, real}, real_arithmetic<std::multiplies<>>},
      {"/", global, {integer, integer}, whole_quotient},
      {"/", global, {unsigned_integer, unsigned_integer}, whole_quotient},
      {"/", global, {real, real}, real_arithmetic<std::divides<>>},
      {"%", global, {integer, integer}, whole_remainder},
      {"%", global, {unsigned_integer, unsigned_integer}, whole_remainder},
      {"==", global, {any, any}, equality},
      {"!=", global, {any, any}, [](const Call& c) { return Value::boolean(!are_equal(c[0], c[1], c.budget)); }},
      {"<", global, {any, any}, relation<std::less<>>},
      {"<=", global, {any, any}, relation<std::less_equal<>>},
      {">", global, {any, any}, relation<std::greater<>>},
      {">=", global, {any, any}, relation<std::greater_equal<>>},
      {"in",
       global,
       {any, list},
       [](const Call& c) { return Value::boolean(has_element(c[1].as_list(), c[0], c.budget)); }},
      {"in", global, {any, map}, [](const Call& c) { return Value::boolean(c[1].as_map().find(c[0]) != nullptr); }},
  };
}

}  // namespace troupe::cel

#include "core/cel/comparison.hpp"

#include <algorithm>

#include "core/cel/functions.hpp"

namespace troupe::cel {
namespace {

bool are_equal_maps(const Map& a, const Map& b, Budget& budget) {
  return std::ranges::equal(a, b, [&](const Map::Entry& x, const Map::Entry& y) {
    return are_equal(x.key, y.key, budget) && are_equal(x.value, y.value, budget);
  });
}

}  // namespace

bool are_equal(const Value& a, const Value& b, Budget& budget) {
  budget.spend_on_bytes(std::min(a.text_size(), b.text_size()));
  if (a.is_number() && b.is_number()) return std::is_eq(compare_numbers(a, b));
  if (a.type() != b.type()) return false;
  switch (a.type()) {
    case Type::null:
      return true;
    case Type::boolean:
      return a.as_bool() == b.as_bool();
    case Type::string:
    case Type::bytes:
      return a.text() == b.text();
    case Type::list:
      return std::ranges::equal(a.as_list(), b.as_list(),
                                [&](const Value& x, const Value& y) { return are_equal(x, y, budget); });
    case Type::map:
      return are_equal_maps(a.as_map(), b.as_map(), budget);
    case Type::optional:
      if (!a.as_optional() || !b.as_optional()) return a.as_optional() == b.as_optional();
      return are_equal(*a.as_optional(), *b.as_optional(), budget);
    case Type::type:
      return a.as_type() == b.as_type();
    case Type::quantity:
      return std::is_eq(a.as_quantity() <=> b.as_quantity());
    case Type::version:
      // One long identifier is read to its end, however short the other is.
      budget.spend_on_bytes(std::max(a.text_size(), b.text_size()));
      return std::is_eq(a.as_version() <=> b.as_version());
    default:
      return false;
  }
}

bool has_element(const List& list, const Value& wanted, Budget& budget) {
  return std::ranges::any_of(list, [&](const Value& element) { return are_equal(wanted, element, budget); });
}

Value order_of(const Value& a, const Value& b, Budget& budget) {
  budget.spend_on_bytes(std::min(a.text_size(), b.text_size()));
  if (a.is_number() && b.is_number()) {
    const auto order = compare_numbers(a, b);
    if (order == std::partial_ordering::unordered) return Value::error("NaN values cannot be ordered");
    return Value::integer(sign_of(order));
  }
  if (a.type() == b.type()) {
    if (a.is(Type::boolean)) return Value::integer(sign_of(a.as_bool() <=> b.as_bool()));
    if (a.is(Type::string) || a.is(Type::bytes)) return Value::integer(sign_of(a.text() <=> b.text()));
  }
  return no_such_overload("comparison", List{a, b});
}

}  // namespace troupe::cel

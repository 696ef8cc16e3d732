#include <algorithm>
#include <array>

#include "core/cel/comparison.hpp"
#include "core/cel/functions.hpp"

namespace troupe::cel {
namespace {

Value list_sum(const Call& call) {
  const auto& list = call[0].as_list();
  if (list.empty()) return Value::integer(0);
  if (!list.front().is_number()) return no_such_overload("sum", {list.data(), 1});
  const auto plus = overloads_of("+");
  auto sum = list.front();
  for (const auto& element : std::span{list}.subspan(1)) {
    call.budget.spend(1);
    sum = invoke(plus, Style::global, {std::array{sum, element}, call.budget});
    if (sum.is(Type::error)) break;
  }
  return sum;
}

/// The least for -1, and the greatest for 1.
template <int Direction>
Value list_extreme(const Call& call) {
  const auto& list = call[0].as_list();
  if (list.empty()) return Value::error(Direction < 0 ? "min called on empty list" : "max called on empty list");
  const auto* best = &list.front();
  for (const auto& element : list) {
    auto order = order_of(element, *best, call.budget);
    if (order.is(Type::error)) return order;
    if (order.as_int() == Direction) best = &element;
  }
  return *best;
}

Value list_is_sorted(const Call& call) {
  const auto& list = call[0].as_list();
  for (std::size_t i = 1; i < list.size(); ++i) {
    auto order = order_of(list[i - 1], list[i], call.budget);
    if (order.is(Type::error)) return order;
    if (order.as_int() > 0) return Value::boolean(false);
  }
  return Value::boolean(true);
}

template <bool Backwards>
Value list_index_of(const Call& call) {
  const auto& list = call[0].as_list();
  for (std::int64_t i = 0; i < std::ssize(list); ++i) {
    const auto index = Backwards ? std::ssize(list) - 1 - i : i;
    if (are_equal(list[index], call[1], call.budget)) return Value::integer(index);
  }
  return Value::integer(-1);
}

bool is_subset(const Value& part, const Value& whole, Budget& budget) {
  return std::ranges::all_of(part.as_list(),
                             [&](const Value& element) { return has_element(whole.as_list(), element, budget); });
}

Value sets_contain(const Call& call) { return Value::boolean(is_subset(call[1], call[0], call.budget)); }

Value sets_are_equivalent(const Call& call) {
  return Value::boolean(is_subset(call[0], call[1], call.budget) && is_subset(call[1], call[0], call.budget));
}

Value sets_intersect(const Call& call) {
  // Looking in an empty list is free, but the loop is not.
  call.budget.spend(call[0].as_list().size());
  return Value::boolean(std::ranges::any_of(
      call[0].as_list(), [&](const Value& element) { return has_element(call[1].as_list(), element, call.budget); }));
}

}  // namespace

Overloads list_overloads() {
  using enum Type;
  using enum Style;
  return {
      {"size", either, {list}, [](const Call& c) { return Value::integer(std::ssize(c[0].as_list())); }},
      {"size", either, {map}, [](const Call& c) { return Value::integer(std::ssize(c[0].as_map())); }},
      {"sum", method, {list}, list_sum},
      {"min", method, {list}, list_extreme<-1>},
      {"max", method, {list}, list_extreme<1>},
      {"isSorted", method, {list}, list_is_sorted},
      {"indexOf", method, {list, any}, list_index_of<false>},
      {"lastIndexOf", method, {list, any}, list_index_of<true>},
      {"sets.contains", global, {list, list}, sets_contain},
      {"sets.equivalent", global, {list, list}, sets_are_equivalent},
      {"sets.intersects", global, {list, list}, sets_intersect},
  };
}

}  // namespace troupe::cel

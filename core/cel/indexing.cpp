#include "core/cel/indexing.hpp"

#include <cmath>

#include "core/cel/functions.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

/// A double is wide enough for the index of any list.
std::optional<double> list_index(const Value& key) {
  if (key.is(Type::integer)) return static_cast<double>(key.as_int());
  if (key.is(Type::unsigned_integer)) return static_cast<double>(key.as_uint());
  if (key.is(Type::real) && std::trunc(key.as_double()) == key.as_double()) return key.as_double();
  return std::nullopt;
}

/// The element or an error. Nothing if it is merely absent.
std::optional<Value> look_up(const Value& operand, const Value& key, Budget& budget) {
  if (operand.is(Type::error)) return operand;
  if (key.is(Type::error)) return key;
  budget.spend_on_bytes(key.text_size());
  if (operand.is(Type::map)) {
    if (const auto* value = operand.as_map().find(key)) return *value;
    if (const auto* fallback = operand.as_map().fallback()) return *fallback;
  } else if (operand.is(Type::list)) {
    const auto& list = operand.as_list();
    const auto index = list_index(key);
    if (!index) return no_such_overload("[]", List{operand, key});
    if (*index >= 0 && *index < static_cast<double>(list.size())) return list[static_cast<std::size_t>(*index)];
  }
  return std::nullopt;
}

std::optional<Value> look_through_optional(const Value& operand, const Value& key, Budget& budget) {
  const bool holds_value = operand.is(Type::optional) && operand.as_optional();
  return look_up(holds_value ? *operand.as_optional() : operand, key, budget);
}

std::string key_text(const Value& key) {
  if (key.is(Type::string)) return std::string{truncated(key.text(), 100)};
  if (key.is_number() || key.is(Type::boolean)) return scalar_text(key);
  return cat("a value of type ", name_of(key.type()));
}

}  // namespace

Value element_at(const Value& operand, const Value& key, Budget& budget) {
  if (operand.is(Type::optional)) return optional_element_at(operand, key, budget);
  if (auto element = look_up(operand, key, budget)) return *std::move(element);
  return Value::error(cat(operand.is(Type::list) ? "index out of bounds: " : "no such key: ", key_text(key)));
}

Value optional_element_at(const Value& operand, const Value& key, Budget& budget) {
  auto element = look_through_optional(operand, key, budget);
  return element ? Value::some(*std::move(element)) : Value::none();
}

Value has_field(const Value& operand, const Value& key, Budget& budget) {
  const auto element = look_through_optional(operand, key, budget);
  return element && element->is(Type::error) ? *element : Value::boolean(element.has_value());
}

}  // namespace troupe::cel

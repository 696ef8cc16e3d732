#include "core/cel/value.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace troupe::cel {
namespace {

Int128 widened(const Value& whole) { return whole.is(Type::integer) ? Int128{whole.as_int()} : whole.as_uint(); }

double approximated(const Value& number) {
  return number.is(Type::real) ? number.as_double() : static_cast<double>(widened(number));
}

bool is_key_before(const Value& a, const Value& b) {
  if (a.is_number() && b.is_number()) return std::is_lt(compare_numbers(a, b));
  if (a.type() != b.type()) return a.type() < b.type();
  return a.is(Type::string) ? a.text() < b.text() : !a.as_bool() && b.as_bool();
}

}  // namespace

std::string_view name_of(Type type) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"null_type", "bool", "int", "uint", "double", "string", "bytes", "list", "map", "optional_type", "type",
       "kubernetes.Quantity", "kubernetes.Semver", "error", "dyn"});
  static_assert(names.size() == static_cast<std::size_t>(Type::any) + 1);
  return names[static_cast<std::size_t>(type)];
}

template <class Content>
Value Value::owning(Type type, Content content, std::size_t levels) {
  auto owner = std::make_shared<const Content>(std::move(content));
  const Data data = owner.get();
  return {type, data, std::move(owner), levels};
}

Value Value::owning_text(Type type, std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  const std::string_view view = *owner;
  return {type, view, std::move(owner)};
}

Value Value::list(List elements) {
  std::size_t below = 0;
  for (const auto& element : elements) below = std::max(below, element.levels());
  return owning(Type::list, std::move(elements), below + 1);
}

Value Value::map(Map entries) {
  std::size_t below = 0;
  for (const auto& entry : entries) below = std::max(below, entry.value.levels());
  return owning(Type::map, std::move(entries), below + 1);
}

Value Value::some(Value value) {
  if (value.is(Type::error)) return value;
  const auto below = value.levels();
  return owning(Type::optional, std::move(value), below + 1);
}

Value Value::quantity(Amount amount) { return owning(Type::quantity, amount); }

Value Value::version(Version version) { return owning(Type::version, std::move(version)); }

std::size_t Value::text_size() const {
  if (is(Type::string) || is(Type::bytes)) return text().size();
  return is(Type::version) ? as_version().prerelease.size() : 0;
}

std::partial_ordering compare_numbers(const Value& a, const Value& b) {
  if (a.is(Type::real) || b.is(Type::real)) return approximated(a) <=> approximated(b);
  return widened(a) <=> widened(b);
}

bool Map::can_be_key(const Value& value) {
  return value.is(Type::string) || value.is(Type::boolean) || value.is(Type::integer) ||
         value.is(Type::unsigned_integer);
}

Map::Map(std::vector<Entry> entries, Value fallback) : entries_{std::move(entries)}, fallback_{std::move(fallback)} {
  const auto before = [](const Entry& a, const Entry& b) { return is_key_before(a.key, b.key); };
  const auto not_before = [&](const Entry& a, const Entry& b) { return !before(a, b); };
  if (std::ranges::adjacent_find(entries_, not_before) == entries_.end()) return;
  std::ranges::reverse(entries_);
  std::ranges::stable_sort(entries_, before);
  entries_.erase(std::ranges::unique(entries_, not_before).begin(), entries_.end());
}

const Value* Map::find(const Value& key) const {
  if (key.is(Type::real) ? std::isnan(key.as_double()) : !can_be_key(key)) return nullptr;
  const auto at = std::ranges::lower_bound(entries_, key, is_key_before, &Entry::key);
  return at != entries_.end() && !is_key_before(key, at->key) ? &at->value : nullptr;
}

}  // namespace troupe::cel

#include "adapters/codec/field.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace troupe {
namespace {

using simdjson::dom::element;

/// An element is a position on the parser's tape, which simdjson offers no way to compare.
bool same_element(element a, element b) {
  using Bytes = std::array<std::byte, sizeof(element)>;
  return std::bit_cast<Bytes>(a) == std::bit_cast<Bytes>(b);
}

std::optional<FieldPath> path_between(element from, element target) {
  if (same_element(from, target)) return FieldPath{};
  if (simdjson::dom::object map; from.get(map) == simdjson::SUCCESS) {
    for (const auto& member : map) {
      if (const auto rest = path_between(member.value, target)) return FieldPath{} / member.key / *rest;
    }
  } else if (simdjson::dom::array list; from.get(list) == simdjson::SUCCESS) {
    std::size_t index = 0;
    for (const auto item : list) {
      if (const auto rest = path_between(item, target)) return FieldPath{} / index / *rest;
      ++index;
    }
  }
  return std::nullopt;
}

std::string number_text(element number) {
  if (number.is_int64()) return cat(number.get_int64().value_unsafe());
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number.get_double().value_unsafe()).ptr};
}

std::string quantity_hint(std::string_view text) {
  const auto digits = text.find_first_not_of("0123456789.");
  if (digits != 0 && digits != std::string_view::npos) {
    const auto number = text.substr(0, digits);
    const auto unit = trimmed(text.substr(digits));
    const auto letter = static_cast<char>(std::toupper(static_cast<unsigned char>(unit.empty() ? ' ' : unit.front())));
    if (unit != "m" && unit.size() <= 3 && std::string_view{"KMGTP"}.find(letter) != std::string_view::npos) {
      const std::string binary{letter, 'i'};
      return cat("write ", number, binary, " or ", number, letter == 'K' ? "k" : binary.substr(0, 1));
    }
  }
  return "write it like 500m, 1.5 or 4Gi";
}

}  // namespace

[[gnu::flatten]] Field Field::operator[](std::string_view key) const {
  if (!missing_.empty()) return *this;
  Field found{root_, value_, key};
  if (value_.is_null()) return found;
  const auto members = map();
  for (auto member = members.begin(); member != members.end(); ++member) {
    if (member.key_equals(key)) found = {root_, member.value()};
  }
  return found;
}

std::string_view Field::view() const {
  std::string_view text;
  if (*this && value_.get(text) != simdjson::SUCCESS) wrong_type("text");
  return text;
}

std::string Field::required_text() const {
  if (view().empty()) fail("is required");
  return text();
}

std::vector<std::string> Field::texts() const {
  return collect([](const Field& item) { return item.text(); });
}

bool Field::flag(bool fallback) const {
  if (*this && value_.get(fallback) != simdjson::SUCCESS) wrong_type("true or false");
  return fallback;
}

std::int64_t Field::integer(std::int64_t fallback, std::int64_t least, std::int64_t most) const {
  auto value = fallback;
  if (*this && value_.get(value) != simdjson::SUCCESS) {
    double real = 0;
    if (value_.get(real) != simdjson::SUCCESS || real != std::floor(real)) wrong_type("a whole number");
    if (std::abs(real) > 9e18) fail("is too large");
    value = static_cast<std::int64_t>(real);
  }
  if (value >= least && value <= most) return value;
  fail(*this ? cat("must be from ", least, " to ", most, "; found ", value) : "is required");
}

std::optional<WallTime> Field::time() const {
  if (!*this) return std::nullopt;
  const auto time = parse_time(view());
  if (!time) fail(cat(in_quotes(view()), " is not a time such as 2025-01-31T12:00:00Z"));
  return time;
}

Quantity Field::quantity() const {
  if (!*this) return {};
  if (!value_.is_number() && !value_.is_string()) wrong_type("a quantity");
  const auto spelling = value_.is_number() ? number_text(value_) : text();
  const auto quantity = Quantity::parse(spelling);
  if (!quantity) fail(cat(in_quotes(spelling), " is not a quantity; ", quantity_hint(truncated(spelling, 40))));
  if (*quantity < Quantity{}) fail("must not be negative");
  return *quantity;
}

Labels Field::labels() const {
  std::vector<Labels::Entry> entries;
  for_each_member([&](std::string_view key, const Field& value) { entries.emplace_back(key, value.view()); });
  return Labels{std::move(entries)};
}

ResourceList Field::resources() const {
  std::vector<ResourceList::Entry> entries;
  for_each_member([&](std::string_view name, const Field& value) { entries.emplace_back(name, value.quantity()); });
  return ResourceList{std::move(entries)};
}

FieldPath Field::path() const {
  auto path = path_between(root_, value_).value_or(FieldPath{});
  return missing_.empty() ? path : path / missing_;
}

simdjson::dom::array Field::list() const {
  simdjson::dom::array list;
  if (value_.get(list) != simdjson::SUCCESS) wrong_type("a list");
  return list;
}

simdjson::dom::object Field::map() const {
  simdjson::dom::object map;
  if (value_.get(map) != simdjson::SUCCESS) wrong_type("a map");
  return map;
}

void Field::wrong_type(std::string_view wanted) const {
  std::string found = value_.is_array() ? "a list" : "a map";
  if (value_.is_string()) found = cat("the text ", in_quotes(value_.get_string().value_unsafe()));
  if (value_.is_number()) found = cat("the number ", number_text(value_));
  if (value_.is_bool()) found = cat("the boolean ", value_.get_bool().value_unsafe() ? "true" : "false");
  const bool needs_quotes = wanted == "text" && (value_.is_number() || value_.is_bool());
  fail(cat("must be ", wanted, "; found ", found, needs_quotes ? " (put it in quotes)" : ""));
}

JsonParser::JsonParser(std::size_t max_depth) {
  if (parser_.allocate(0, max_depth) != simdjson::SUCCESS) throw std::bad_alloc{};
}

std::optional<Field> JsonParser::parse(std::string_view json) {
  element root;
  if (json.empty() || parser_.parse(json.data(), json.size()).get(root) != simdjson::SUCCESS) return std::nullopt;
  return Field{root};
}

}  // namespace troupe

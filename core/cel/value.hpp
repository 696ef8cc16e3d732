#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/cel/amount.hpp"
#include "core/cel/version.hpp"

namespace troupe::cel {

enum class Type : std::uint8_t {
  null,
  boolean,
  integer,
  unsigned_integer,
  real,
  string,
  bytes,
  list,
  map,
  optional,
  type,
  quantity,
  version,
  error,
  /// Only in the signature of a function.
  any,
};

/// As CEL spells it.
std::string_view name_of(Type type);

class Map;
class Value;
using List = std::vector<Value>;

/// Immutable, and cheap to copy. Each accessor is for values of its type only.
class Value {
 public:
  /// Null.
  Value() = default;
  static Value boolean(bool value) { return {Type::boolean, value}; }
  static Value integer(std::int64_t value) { return {Type::integer, value}; }
  static Value unsigned_integer(std::uint64_t value) { return {Type::unsigned_integer, value}; }
  static Value real(double value) { return {Type::real, value}; }
  static Value of_type(Type type) { return {Type::type, type}; }
  static Value string(std::string text) { return owning_text(Type::string, std::move(text)); }
  /// The text must outlive the value and all that is computed from it.
  static Value borrowed_string(std::string_view text) { return {Type::string, text}; }
  static Value bytes(std::string text) { return owning_text(Type::bytes, std::move(text)); }
  static Value error(std::string message) { return owning_text(Type::error, std::move(message)); }
  static Value list(List elements);
  static Value map(Map entries);
  static Value none() { return {Type::optional, static_cast<const Value*>(nullptr)}; }
  /// An optional that holds the value. An error stays as it is.
  static Value some(Value value);
  static Value quantity(Amount amount);
  static Value version(Version version);

  Type type() const { return type_; }
  bool is(Type type) const { return type_ == type; }
  bool is_number() const { return is(Type::integer) || is(Type::unsigned_integer) || is(Type::real); }
  /// How deeply lists, maps and optionals are nested in it.
  std::size_t levels() const { return levels_; }
  /// The bytes that comparing it may read, apart from those of its elements.
  std::size_t text_size() const;

  bool as_bool() const { return std::get<bool>(data_); }
  std::int64_t as_int() const { return std::get<std::int64_t>(data_); }
  std::uint64_t as_uint() const { return std::get<std::uint64_t>(data_); }
  double as_double() const { return std::get<double>(data_); }
  Type as_type() const { return std::get<Type>(data_); }
  /// Of a string, bytes or an error.
  std::string_view text() const { return std::get<std::string_view>(data_); }
  const List& as_list() const { return *std::get<const List*>(data_); }
  const Map& as_map() const { return *std::get<const Map*>(data_); }
  /// Null for `optional.none()`.
  const Value* as_optional() const { return std::get<const Value*>(data_); }
  const Amount& as_quantity() const { return *std::get<const Amount*>(data_); }
  const Version& as_version() const { return *std::get<const Version*>(data_); }

  /// A string that shares this one's memory. `part` lies within `text()`.
  Value substring(std::string_view part) const { return {Type::string, part, owner_}; }

 private:
  using Data = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, Type, std::string_view,
                            const List*, const Map*, const Value*, const Amount*, const Version*>;

  Value(Type type, Data data, std::shared_ptr<const void> owner = {}, std::size_t levels = 0)
      : type_{type}, levels_{static_cast<std::uint32_t>(levels)}, data_{data}, owner_{std::move(owner)} {}
  static Value owning_text(Type type, std::string text);
  template <class Content>
  static Value owning(Type type, Content content, std::size_t levels = 0);

  Type type_ = Type::null;
  std::uint32_t levels_ = 0;
  Data data_;
  /// Keeps alive what `data_` points to.
  std::shared_ptr<const void> owner_;
};

/// By their value, whatever their types. Only NaN is unordered.
std::partial_ordering compare_numbers(const Value& a, const Value& b);

/// Sorted by key. Numbers that are equal are the same key.
class Map {
 public:
  struct Entry {
    Value key;
    Value value;
  };

  static bool can_be_key(const Value& value);

  Map() = default;
  /// If a key is repeated, the last entry wins. Indexing gives the `fallback`, unless null, for a missing key.
  explicit Map(std::vector<Entry> entries, Value fallback = {});

  /// Does not fall back.
  const Value* find(const Value& key) const;
  const Value* fallback() const { return fallback_.is(Type::null) ? nullptr : &fallback_; }

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  std::size_t size() const { return entries_.size(); }

 private:
  std::vector<Entry> entries_;
  Value fallback_;
};

}  // namespace troupe::cel

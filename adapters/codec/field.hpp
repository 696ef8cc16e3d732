#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <simdjson.h>

#include "core/model/errors.hpp"
#include "core/model/resources.hpp"
#include "core/model/selector.hpp"
#include "core/model/text.hpp"
#include "core/model/time.hpp"

namespace troupe {

/// One value in a parsed API object, possibly absent or null. Every accessor throws FieldError if the type is wrong.
/// The field's path is computed only then, so reading does not pay for tracking it.
class Field {
 public:
  explicit Field(simdjson::dom::element root) : root_{root}, value_{root} {}

  explicit operator bool() const { return missing_.empty() && !value_.is_null(); }
  bool is_map() const { return *this && value_.is_object(); }
  bool is_list() const { return *this && value_.is_array(); }
  /// The same value, with the paths in errors relative to it.
  Field as_root() const { return Field{value_}; }

  /// `key` must outlive the result. If a key is repeated, the last wins.
  Field operator[](std::string_view key) const;

  template <class Visit>
  void for_each(Visit&& visit) const {
    if (!*this) return;
    for (const auto item : list()) visit(Field{root_, item});
  }

  template <class Visit>
  void for_each_member(Visit&& visit) const {
    if (!*this) return;
    for (const auto& member : map()) visit(member.key, Field{root_, member.value});
  }

  /// One result of `read` for each item.
  template <class Read>
  auto collect(Read&& read) const {
    std::vector<std::invoke_result_t<Read, Field>> results;
    for_each([&](const Field& item) { results.push_back(read(item)); });
    return results;
  }

  std::string_view view() const;
  std::string text() const { return std::string{view()}; }
  std::string required_text() const;
  std::vector<std::string> texts() const;
  bool flag(bool fallback = false) const;
  /// The bounds apply to the fallback too, so a fallback outside them makes the field required.
  std::int64_t integer(std::int64_t fallback = 0, std::int64_t least = -max_amount,
                       std::int64_t most = max_amount) const;
  std::int32_t int32(std::int32_t fallback = 0, std::int32_t least = std::numeric_limits<std::int32_t>::min(),
                     std::int32_t most = std::numeric_limits<std::int32_t>::max()) const {
    return static_cast<std::int32_t>(integer(fallback, least, most));
  }
  std::optional<WallTime> time() const;
  /// Throws if the quantity is negative.
  Quantity quantity() const;
  /// Whether a number or a quantity, which must be present, has a minus sign.
  bool is_negative() const { return json().starts_with(value_.is_string() ? "\"-" : "-"); }
  Labels labels() const;
  ResourceList resources() const;

  /// An option named "" matches an absent field.
  template <class T>
  T choice(std::initializer_list<std::pair<std::string_view, T>> options) const {
    const auto found = view();
    for (const auto& [name, value] : options) {
      if (name == found) return value;
    }
    std::vector<std::string_view> names;
    for (const auto& [name, value] : options) {
      if (!name.empty()) names.push_back(name);
    }
    fail(cat("must be one of ", join(names, ", "), "; found ", in_quotes(found)));
  }

  FieldPath path() const;
  /// The value, which must be present, as compact JSON.
  std::string json() const { return simdjson::minify(value_); }
  [[noreturn]] void fail(std::string problem) const { throw FieldError{path(), std::move(problem)}; }

 private:
  Field(simdjson::dom::element root, simdjson::dom::element value, std::string_view missing = {})
      : root_{root}, value_{value}, missing_{missing} {}

  simdjson::dom::array list() const;
  simdjson::dom::object map() const;
  [[noreturn]] void wrong_type(std::string_view wanted) const;

  simdjson::dom::element root_;
  /// If `missing_` is set, the map that lacks that key.
  simdjson::dom::element value_;
  std::string_view missing_;
};

/// Parses one document at a time, reusing its buffers. A result lasts until the next parse.
class JsonParser {
 public:
  explicit JsonParser(std::size_t max_depth = simdjson::DEFAULT_MAX_DEPTH);

  /// Nothing if the text is not valid JSON, or is nested too deep.
  std::optional<Field> parse(std::string_view json);

 private:
  simdjson::dom::parser parser_;
};

}  // namespace troupe

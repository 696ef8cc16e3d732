#pragma once

#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "core/model/errors.hpp"
#include "core/model/text.hpp"
#include "core/model/time.hpp"

namespace troupe {

/// One value in a config document, possibly absent or null. One that is `discarded` is not there. Every reader throws
/// FieldError with the value's path.
class Setting {
 public:
  explicit Setting(const nlohmann::json& root) : value_{&root} {}

  explicit operator bool() const;
  Setting operator[](std::string_view key) const;
  std::vector<Setting> items() const;
  std::vector<std::string> keys() const;
  /// The value, which must be present.
  const nlohmann::json& json() const { return *value_; }
  /// Refuses an object that has any other key.
  void allow_only(const std::vector<std::string_view>& allowed) const;

  std::string text(std::string fallback = {}) const;
  std::vector<std::string> texts() const;
  /// A label key or a resource name.
  std::string qualified_name() const;
  bool flag(bool fallback) const;
  double number(double fallback) const;
  std::int32_t integer(std::int32_t fallback, std::int32_t least = std::numeric_limits<std::int32_t>::min(),
                       std::int32_t most = std::numeric_limits<std::int32_t>::max()) const;
  /// Zero counts as absent.
  Duration duration(Duration fallback) const;

  template <class T>
  T choice(std::initializer_list<std::pair<std::string_view, T>> options) const {
    std::vector<std::string_view> names;
    for (const auto& [name, value] : options) {
      if (name == text()) return value;
      if (!name.empty()) names.push_back(name);
    }
    fail(cat("must be one of ", join(names, ", "), "; found ", in_quotes(text())));
  }

  [[noreturn]] void fail(std::string problem) const;

 private:
  Setting(const nlohmann::json* value, FieldPath path) : value_{value}, path_{std::move(path)} {}
  void expect(bool right_type, std::string_view type) const;

  const nlohmann::json* value_;
  FieldPath path_;
};

}  // namespace troupe

#include "core/config/setting.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "core/model/names.hpp"

namespace troupe {

Setting::operator bool() const { return value_ && !value_->is_null() && !value_->is_discarded(); }

Setting Setting::operator[](std::string_view key) const {
  if (!*this) return {nullptr, path_ / key};
  expect(value_->is_object(), "a map");
  const auto found = value_->find(key);
  return {found == value_->end() ? nullptr : &*found, path_ / key};
}

std::vector<Setting> Setting::items() const {
  std::vector<Setting> items;
  if (!*this) return items;
  expect(value_->is_array(), "a list");
  for (std::size_t i = 0; i < value_->size(); ++i) {
    if (const auto& item = (*value_)[i]; !item.is_discarded()) items.push_back({&item, path_ / i});
  }
  return items;
}

std::vector<std::string> Setting::keys() const {
  std::vector<std::string> keys;
  if (!*this) return keys;
  expect(value_->is_object(), "a map");
  for (const auto& item : value_->items()) {
    if (!item.value().is_discarded()) keys.push_back(item.key());
  }
  return keys;
}

void Setting::allow_only(const std::vector<std::string_view>& allowed) const {
  for (const auto& key : keys()) {
    if (std::ranges::find(allowed, key) != allowed.end()) continue;
    const auto meant = std::ranges::find_if(allowed, [&](auto each) { return is_near_miss(key, each); });
    (*this)[key].fail(meant == allowed.end() ? "unknown field" : cat("unknown field; did you mean \"", *meant, "\"?"));
  }
}

std::string Setting::text(std::string fallback) const {
  if (!*this) return fallback;
  expect(value_->is_string(), "text");
  auto text = value_->get<std::string>();
  return text.empty() ? fallback : text;
}

std::vector<std::string> Setting::texts() const {
  std::vector<std::string> texts;
  for (const auto& item : items()) texts.push_back(item.text());
  return texts;
}

bool Setting::flag(bool fallback) const {
  if (!*this) return fallback;
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double Setting::number(double fallback) const {
  if (!*this) return fallback;
  expect(value_->is_number(), "a number");
  return value_->get<double>();
}

std::int32_t Setting::integer(std::int32_t fallback, std::int32_t least, std::int32_t most) const {
  const double value = number(fallback);
  expect(value == std::floor(value), "a whole number");
  if (value >= least && value <= most) return static_cast<std::int32_t>(value);
  const bool open_ended = most == std::numeric_limits<std::int32_t>::max() && value < least;
  fail(
      cat(open_ended ? cat("must be at least ", least) : cat("must be from ", least, " to ", most), "; found ", value));
}

Duration Setting::duration(Duration fallback) const {
  if (!*this) return fallback;
  expect(value_->is_string(), "a duration such as 15s");
  const auto duration = parse_duration(text());
  if (!duration || *duration < 0s) fail(cat(in_quotes(text()), " is not a duration such as 15s"));
  return *duration == 0s ? fallback : *duration;
}

void Setting::fail(std::string problem) const { throw FieldError{path_, std::move(problem)}; }

void Setting::expect(bool right_type, std::string_view type) const {
  if (right_type) return;
  // Strings, lists and maps are not printed: they may hold secrets.
  std::string found = value_->is_array() ? "a list" : "a map";
  if (value_->is_string()) found = "text";
  if (value_->is_number() || value_->is_boolean()) found = value_->dump();
  fail(cat("must be ", type, "; found ", found));
}

std::string Setting::qualified_name() const {
  if (!is_qualified_name(text())) fail(cat(in_quotes(text()), " is not a valid name"));
  return text();
}

}  // namespace troupe

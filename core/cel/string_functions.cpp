#include <algorithm>

#include <absl/strings/ascii.h>

#include "core/cel/functions.hpp"
#include "core/cel/utf8.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

constexpr auto not_found = std::string_view::npos;

Value index_out_of_range(std::int64_t index) { return Value::error(cat("index out of range: ", index)); }

std::optional<std::size_t> byte_at(std::string_view text, std::int64_t index) {
  return index < 0 ? std::nullopt : byte_of_code_point(text, index);
}

/// At worst, the second argument is compared at each place in the first.
void pay_for_search(const Call& call) {
  call.budget.spend((call[0].text().size() / bytes_per_step) * (call[1].text().size() / bytes_per_step));
}

Value string_contains(const Call& call) {
  pay_for_search(call);
  return Value::boolean(call[0].text().find(call[1].text()) != not_found);
}

Value char_at(const Call& call) {
  const auto text = call[0].text();
  const auto start = byte_at(text, call[1].as_int());
  if (!start) return index_out_of_range(call[1].as_int());
  return call[0].substring(text.substr(*start, after_code_point(text, *start) - *start));
}

Value code_point_index(std::string_view text, std::size_t byte) {
  return Value::integer(byte == not_found ? -1 : static_cast<std::int64_t>(count_code_points(text.substr(0, byte))));
}

template <bool Backwards>
Value string_index_of(const Call& call) {
  pay_for_search(call);
  const auto text = call[0].text();
  const auto wanted = call[1].text();
  if (call.arguments.size() == 2) return code_point_index(text, Backwards ? text.rfind(wanted) : text.find(wanted));
  const auto offset = call[2].as_int();
  if (wanted.empty()) return call[2];
  if (offset < 0) return index_out_of_range(offset);
  const auto start = byte_at(text, offset).value_or(text.size());
  if (start == text.size()) return Value::integer(-1);
  return code_point_index(text, Backwards ? text.rfind(wanted, start) : text.find(wanted, start));
}

Value string_substring(const Call& call) {
  const auto text = call[0].text();
  const auto first = call[1].as_int();
  const auto start = byte_at(text, first);
  if (!start) return index_out_of_range(first);
  if (call.arguments.size() == 2) return call[0].substring(text.substr(*start));
  const auto last = call[2].as_int();
  if (first > last) return Value::error(cat("invalid substring range. start: ", first, ", end: ", last));
  const auto end = byte_at(text, last);
  return end ? call[0].substring(text.substr(*start, *end - *start)) : index_out_of_range(last);
}

template <char (*Convert)(unsigned char)>
Value with_case(const Call& call) {
  std::string text{call[0].text()};
  std::ranges::transform(text, text.begin(), Convert);
  return Value::string(std::move(text));
}

Value string_replace(const Call& call) {
  pay_for_search(call);
  const auto text = call[0].text();
  const auto old = call[1].text();
  const auto replacement = call[2].text();
  std::string result;
  std::size_t copied = 0;
  // A negative limit is never reached. The empty string is found round each code point.
  std::int64_t count = 0;
  for (auto at = text.find(old); at != not_found && count != call.int_or(3, -1); ++count) {
    call.budget.spend_on_bytes(replacement.size());
    result.append(text.substr(copied, at - copied)).append(replacement);
    copied = at + old.size();
    at = text.find(old, old.empty() ? after_code_point(text, at) : copied);
  }
  result.append(text.substr(copied));
  return Value::string(std::move(result));
}

Value string_split(const Call& call) {
  pay_for_search(call);
  auto rest = call[0].text();
  const auto separator = call[1].text();
  const auto limit = call.int_or(2, -1);
  List parts;
  if (limit == 0 || (rest.empty() && separator.empty())) return Value::list(std::move(parts));
  while (std::ssize(parts) + 1 != limit) {
    const auto end = separator.empty() ? after_code_point(rest, 0) : rest.find(separator);
    if (end >= rest.size()) break;
    call.budget.spend(1);
    parts.push_back(call[0].substring(rest.substr(0, end)));
    rest.remove_prefix(end + separator.size());
  }
  parts.push_back(call[0].substring(rest));
  return Value::list(std::move(parts));
}

Value join_strings(const Call& call) {
  const auto separator = call.arguments.size() == 2 ? call[1].text() : std::string_view{};
  std::vector<std::string_view> parts;
  for (const auto& part : call[0].as_list()) {
    if (!part.is(Type::string)) return no_such_overload("join", {&part, 1});
    call.budget.spend_on_bytes(part.text().size() + separator.size());
    parts.push_back(part.text());
  }
  return Value::string(join(parts, separator));
}

Value string_starts_with(const Call& call) { return Value::boolean(call[0].text().starts_with(call[1].text())); }

Value string_ends_with(const Call& call) { return Value::boolean(call[0].text().ends_with(call[1].text())); }

}  // namespace

Overloads string_overloads() {
  using enum Type;
  using enum Style;
  return {
      {"size", either, {string}, [](const Call& c) { return Value::integer(count_code_points(c[0].text())); }},
      {"size", either, {bytes}, [](const Call& c) { return Value::integer(std::ssize(c[0].text())); }},
      {"contains", method, {string, string}, string_contains},
      {"startsWith", method, {string, string}, string_starts_with},
      {"endsWith", method, {string, string}, string_ends_with},
      {"charAt", method, {string, integer}, char_at},
      {"indexOf", method, {string, string}, string_index_of<false>},
      {"indexOf", method, {string, string, integer}, string_index_of<false>},
      {"lastIndexOf", method, {string, string}, string_index_of<true>},
      {"lastIndexOf", method, {string, string, integer}, string_index_of<true>},
      {"substring", method, {string, integer}, string_substring},
      {"substring", method, {string, integer, integer}, string_substring},
      {"lowerAscii", method, {string}, with_case<absl::ascii_tolower>},
      {"upperAscii", method, {string}, with_case<absl::ascii_toupper>},
      {"trim", method, {string}, [](const Call& c) { return c[0].substring(without_white_space(c[0].text())); }},
      {"replace", method, {string, string, string}, string_replace},
      {"replace", method, {string, string, string, integer}, string_replace},
      {"split", method, {string, string}, string_split},
      {"split", method, {string, string, integer}, string_split},
      {"join", method, {list}, join_strings},
      {"join", method, {list, string}, join_strings},
  };
}

}  // namespace troupe::cel

#include "core/cel/functions.hpp"
#include "core/cel/pattern.hpp"
#include "core/cel/utf8.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

template <Value (*Function)(const Call&, const Pattern&)>
Value with_pattern(const Call& call) {
  std::optional<Pattern> compiled;
  const auto& pattern = call.pattern ? *call.pattern : compiled.emplace(call[1].text(), call.budget);
  if (!pattern.error().empty()) return Value::error(cat("error parsing regexp: ", truncated(pattern.error(), 100)));
  return Function(call, pattern);
}

Value has_match(const Call& call, const Pattern& pattern) {
  return Value::boolean(pattern.find(call[0].text(), 0, call.budget).has_value());
}

Value first_match(const Call& call, const Pattern& pattern) {
  return call[0].substring(pattern.find(call[0].text(), 0, call.budget).value_or(""));
}

Value all_matches(const Call& call, const Pattern& pattern) {
  const auto text = call[0].text();
  List matches;
  std::optional<std::size_t> last_end;
  for (std::size_t from = 0; from <= text.size() && std::ssize(matches) != call.int_or(2, -1);) {
    const auto match = pattern.find(text, from, call.budget);
    if (!match) break;
    const std::size_t end = match->end() - text.begin();
    // As in Go, an empty match that touches the one before does not count.
    if (end != last_end) matches.push_back(call[0].substring(*match));
    last_end = end;
    from = match->empty() ? after_code_point(text, end) : end;
  }
  return Value::list(std::move(matches));
}

}  // namespace

bool takes_pattern(std::string_view name) { return name == "matches" || name == "find" || name == "findAll"; }

Overloads pattern_overloads() {
  using enum Type;
  using enum Style;
  return {
      {"matches", either, {string, string}, with_pattern<has_match>},
      {"find", method, {string, string}, with_pattern<first_match>},
      {"findAll", method, {string, string}, with_pattern<all_matches>},
      {"findAll", method, {string, string, integer}, with_pattern<all_matches>},
  };
}

}  // namespace troupe::cel

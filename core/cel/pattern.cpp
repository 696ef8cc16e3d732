#include "core/cel/pattern.hpp"

namespace troupe::cel {
namespace {

constexpr std::size_t steps_to_compile = 100;
constexpr std::size_t steps_per_pattern_byte = 20;
/// A counted repetition or a Unicode class is a few bytes that RE2 expands before it checks any limit.
constexpr std::size_t steps_per_expansion = 2000;

re2::StringPiece paid_for(std::string_view source, Budget& budget) {
  budget.spend(steps_to_compile + (source.size() * steps_per_pattern_byte));
  for (const auto* mark : {"{", "\\p", "\\P"}) {
    for (auto at = source.find(mark); at != std::string_view::npos; at = source.find(mark, at + 1)) {
      budget.spend(steps_per_expansion);
    }
  }
  return {source.data(), source.size()};
}

re2::RE2::Options pattern_options() {
  re2::RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_max_mem(4 << 20);
  return options;
}

}  // namespace

Pattern::Pattern(std::string_view source, Budget& budget) : regex_{paid_for(source, budget), pattern_options()} {
  if (regex_.error_code() == re2::RE2::ErrorPatternTooLarge) throw Refusal{"a regular expression is too large"};
  if (regex_.ok()) budget.spend(regex_.ProgramSize());
}

std::optional<std::string_view> Pattern::find(std::string_view text, std::size_t from, Budget& budget) const {
  // At worst, each instruction runs on each byte.
  budget.spend_on_bytes((text.size() - from + 1) * regex_.ProgramSize());
  re2::StringPiece match;
  if (!regex_.Match({text.data(), text.size()}, from, text.size(), re2::RE2::UNANCHORED, &match, 1)) {
    return std::nullopt;
  }
  return std::string_view{match.data(), match.size()};
}

}  // namespace troupe::cel

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <absl/strings/str_cat.h>

namespace troupe {

namespace detail {
// Debian's Abseil has a string_view of its own, which std::string_view does not convert to.
inline absl::string_view piece(std::string_view text) { return {text.data(), text.size()}; }
template <class T>
  requires std::is_arithmetic_v<T>
T piece(T number) {
  return number;
}
}  // namespace detail

/// Concatenates strings and numbers.
template <class... Pieces>
std::string cat(const Pieces&... pieces) {
  return absl::StrCat(detail::piece(pieces)...);
}

template <class Texts>
std::string join(const Texts& texts, std::string_view separator) {
  std::string joined;
  std::string_view before;
  for (const auto& text : texts) {
    joined.append(before).append(text);
    before = separator;
  }
  return joined;
}

/// "1 pod", "2 pods".
std::string counted(std::size_t count, std::string_view noun);

/// The text with control characters escaped, so that it cannot forge a log line or send terminal escapes.
std::string printable(std::string_view text);

/// In double quotes, and cut short if it is long: for users' values in messages.
std::string in_quotes(std::string_view text);

/// At most `bytes` long, and never cut inside a UTF-8 character.
std::string_view truncated(std::string_view text, std::size_t bytes);

std::string_view trimmed(std::string_view text);

/// Appends the text as a JSON string, quotes included.
void append_json_string(std::string& out, std::string_view text);
std::string json_string(std::string_view text);

/// A whole decimal number with an optional sign, and nothing else.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// Whether `written` looks like a typo for `meant`: different case or separators, or a letter or two off.
bool is_near_miss(std::string_view written, std::string_view meant);

/// The 64-bit FNV-1a hash, which is the same in every process.
std::uint64_t fnv1a(std::string_view text);

}  // namespace troupe

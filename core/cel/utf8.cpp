#include "core/cel/utf8.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace troupe::cel {
namespace {

/// By how many bytes follow the first.
constexpr std::array<char32_t, 4> least_code_point{0, 0x80, 0x800, 0x10000};
constexpr std::array<char32_t, 4> lead_marker{0, 0xc0, 0xe0, 0xf0};

constexpr auto white_space = std::to_array<std::string_view>(
    {" ",      "\t",     "\n",     "\v",     "\f",     "\r",     "\u0085", "\u00a0", "\u1680",
     "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006", "\u2007", "\u2008",
     "\u2009", "\u200a", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"});

bool is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

bool is_encoded_code_point(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  const std::size_t ones = std::countl_one(lead);
  if (bytes.size() == 1) return ones == 0;
  if (ones != bytes.size() || ones > least_code_point.size()) return false;
  char32_t number = lead & (0x7f >> ones);
  for (const char byte : bytes.substr(1)) number = (number << 6) | (byte & 0x3f);
  return number >= least_code_point[ones - 1] && is_code_point(number);
}

bool is_white_space(std::string_view character) {
  return std::ranges::find(white_space, character) != white_space.end();
}

}  // namespace

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const auto length = after_code_point(text, 0);
    if (!is_encoded_code_point(text.substr(0, length))) return false;
    text.remove_prefix(length);
  }
  return true;
}

bool is_code_point(char32_t number) { return number < 0xd800 || (number > 0xdfff && number <= 0x10ffff); }

void append_code_point(std::string& text, char32_t code_point) {
  auto following = least_code_point.size() - 1;
  while (code_point < least_code_point[following]) --following;
  text += static_cast<char>(lead_marker[following] | (code_point >> (6 * following)));
  while (following-- > 0) text += static_cast<char>(0x80 | ((code_point >> (6 * following)) & 0x3f));
}

std::size_t count_code_points(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t byte = 0; byte < text.size(); byte = after_code_point(text, byte)) ++count;
  return count;
}

std::size_t after_code_point(std::string_view text, std::size_t byte) {
  ++byte;
  while (byte < text.size() && is_continuation(text[byte])) ++byte;
  return byte;
}

std::optional<std::size_t> byte_of_code_point(std::string_view text, std::size_t index) {
  std::size_t byte = 0;
  for (; index > 0 && byte < text.size(); --index) byte = after_code_point(text, byte);
  if (index > 0) return std::nullopt;
  return byte;
}

std::string_view without_white_space(std::string_view text) {
  while (!text.empty()) {
    const auto length = after_code_point(text, 0);
    if (!is_white_space(text.substr(0, length))) break;
    text.remove_prefix(length);
  }
  while (!text.empty()) {
    auto last = text.size() - 1;
    while (last > 0 && is_continuation(text[last])) --last;
    if (!is_white_space(text.substr(last))) break;
    text = text.substr(0, last);
  }
  return text;
}

}  // namespace troupe::cel

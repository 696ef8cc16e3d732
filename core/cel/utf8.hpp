#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::cel {

bool is_utf8(std::string_view text);
/// Neither a surrogate nor beyond Unicode.
bool is_code_point(char32_t number);
void append_code_point(std::string& text, char32_t code_point);

// These stay within any text, valid or not.

std::size_t count_code_points(std::string_view text);
/// The byte after the code point that starts at `byte`. At the end of the text, that is one past its size.
std::size_t after_code_point(std::string_view text, std::size_t byte);
/// The byte at which that code point starts. The end of the text counts as one.
std::optional<std::size_t> byte_of_code_point(std::string_view text, std::size_t index);
/// Without the characters at either end that Unicode calls white space.
std::string_view without_white_space(std::string_view text);

}  // namespace troupe::cel

#include "core/model/names.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>

namespace troupe {
namespace {

bool is_word(std::string_view text, std::string_view inner_marks) {
  const auto allowed = [&](char c) { return absl::ascii_isalnum(c) || inner_marks.find(c) != std::string_view::npos; };
  return !text.empty() && absl::ascii_isalnum(text.front()) && absl::ascii_isalnum(text.back()) &&
         std::ranges::all_of(text, allowed);
}

}  // namespace

bool is_object_name(std::string_view name) {
  return name.size() <= 253 && is_word(name, "-.") && std::ranges::none_of(name, absl::ascii_isupper);
}

bool is_qualified_name(std::string_view name) {
  if (const auto slash = name.find('/'); slash != std::string_view::npos) {
    if (!is_object_name(name.substr(0, slash))) return false;
    name.remove_prefix(slash + 1);
  }
  return name.size() <= 63 && is_word(name, "-._");
}

}  // namespace troupe

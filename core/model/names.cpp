#include "core/model/names.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "core/model/text.hpp"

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

std::optional<std::int32_t> parse_kubernetes_version(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  if (!text.starts_with("1.")) return std::nullopt;
  const auto minor = parse_integer(text.substr(2, text.find_first_of(".+-", 2) - 2));
  return minor && *minor >= 0 && *minor < 1000 ? std::optional{static_cast<std::int32_t>(*minor)} : std::nullopt;
}

}  // namespace troupe

#include "core/cel/version.hpp"

#include <algorithm>
#include <tuple>

#include <absl/strings/ascii.h>

#include "core/cel/literals.hpp"

namespace troupe::cel {
namespace {

/// Removes the text up to the next dot, and the dot.
std::string_view take_part(std::string_view& text) {
  const auto part = text.substr(0, text.find('.'));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

/// Removes the first `mark` and what follows it.
std::optional<std::string_view> take_suffix(std::string_view& text, char mark) {
  const auto at = text.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  const auto suffix = text.substr(at + 1);
  text = text.substr(0, at);
  return suffix;
}

bool is_numeric(std::string_view part) { return std::ranges::all_of(part, absl::ascii_isdigit); }

std::optional<std::uint64_t> version_number(std::string_view part) {
  if (part.size() > 1 && part.starts_with('0')) return std::nullopt;
  return parse_unsigned(part);
}

bool is_build_part(std::string_view part) {
  return !part.empty() && std::ranges::all_of(part, [](char c) { return absl::ascii_isalnum(c) || c == '-'; });
}

bool is_prerelease_part(std::string_view part) {
  return is_numeric(part) ? version_number(part).has_value() : is_build_part(part);
}

bool all_parts(std::string_view text, bool (*is_valid)(std::string_view)) {
  if (text.empty() || text.ends_with('.')) return false;
  while (!text.empty()) {
    if (!is_valid(take_part(text))) return false;
  }
  return true;
}

std::string_view without_leading_zeros(std::string_view part) {
  while (part.size() > 1 && part[0] == '0' && absl::ascii_isdigit(part[1])) part.remove_prefix(1);
  return part;
}

/// Numbers come before words, and a longer number is a greater one.
auto precedence(std::string_view part) {
  const bool numeric = is_numeric(part);
  return std::tuple{!numeric, numeric ? part.size() : 0, part};
}

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
  const auto build = take_suffix(text, '+');
  const auto prerelease = take_suffix(text, '-');
  if (build && !all_parts(*build, is_build_part)) return std::nullopt;
  if (prerelease && !all_parts(*prerelease, is_prerelease_part)) return std::nullopt;
  const auto major = version_number(take_part(text));
  const auto minor = version_number(take_part(text));
  const auto patch = version_number(text);
  if (!major || !minor || !patch) return std::nullopt;
  return Version{*major, *minor, *patch, std::string{prerelease.value_or("")}};
}

std::optional<Version> Version::parse_leniently(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  const auto dots = std::ranges::count(text, '.');
  // Added parts would pass for more of the suffix.
  if (dots < 2 && text.find_first_of("+-") != std::string_view::npos) return std::nullopt;
  std::string strict{without_leading_zeros(take_part(text))};
  strict.append(".").append(dots < 1 ? "0" : without_leading_zeros(take_part(text)));
  strict.append(".").append(dots < 2 ? "0" : without_leading_zeros(text));
  return parse(strict);
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  const auto release = [](const Version& v) { return std::tuple{v.major, v.minor, v.patch, v.prerelease.empty()}; };
  auto order = release(*this) <=> release(other);
  std::string_view ours = prerelease;
  std::string_view theirs = other.prerelease;
  while (std::is_eq(order) && !ours.empty() && !theirs.empty()) {
    order = precedence(take_part(ours)) <=> precedence(take_part(theirs));
  }
  return std::is_eq(order) ? ours.size() <=> theirs.size() : order;
}

}  // namespace troupe::cel

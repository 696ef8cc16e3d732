#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::cel {

/// A version of semver.org, without its build metadata, which no comparison sees.
struct Version {
  static std::optional<Version> parse(std::string_view text);
  /// Drops a `v` and leading zeros, and adds missing parts.
  static std::optional<Version> parse_leniently(std::string_view text);

  std::strong_ordering operator<=>(const Version& other) const;

  std::uint64_t major = 0;
  std::uint64_t minor = 0;
  std::uint64_t patch = 0;
  std::string prerelease;
};

}  // namespace troupe::cel

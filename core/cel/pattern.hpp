#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <re2/re2.h>

#include "core/cel/limits.hpp"

namespace troupe::cel {

/// A compiled regular expression, which several threads may use at once.
class Pattern {
 public:
  Pattern(std::string_view source, Budget& budget);

  /// Empty if it is valid, as it must be for `find`.
  const std::string& error() const { return regex_.error(); }
  /// The leftmost match that starts at byte `from` or later.
  std::optional<std::string_view> find(std::string_view text, std::size_t from, Budget& budget) const;

 private:
  re2::RE2 regex_;
};

}  // namespace troupe::cel

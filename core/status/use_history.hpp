#pragma once

#include <deque>
#include <map>

#include "core/model/kind.hpp"
#include "core/model/resources.hpp"
#include "core/model/time.hpp"

namespace troupe {

/// What each Queue and quota has used, and had as its share, over the last day.
class UseHistory {
 public:
  static constexpr auto kept_for = 24h;

  /// It holds until the next. Amounts are in cores, bytes or units.
  struct Point {
    WallTime at;
    float used = 0;
    float share = 0;
  };
  /// By resource.
  using Series = std::map<std::string, std::deque<Point>>;

  void note(Kind kind, const std::string& name, const Amounts& used, const Amounts& share, WallTime now);
  Series of(Kind kind, const std::string& name) const;

 private:
  std::map<std::pair<Kind, std::string>, Series> series_;
  WallTime next_sweep_;
};

}  // namespace troupe

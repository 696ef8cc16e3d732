#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace troupe {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;
/// A reading of the actor clock, which is monotonic and may be virtual.
using Instant = std::chrono::steady_clock::time_point;
/// Wall-clock time, as in the timestamps of API objects.
using WallTime = std::chrono::sys_time<std::chrono::microseconds>;

inline constexpr Instant never = Instant::max();

inline double in_seconds(Duration duration) { return std::chrono::duration<double>{duration}.count(); }

/// RFC 3339.
std::optional<WallTime> parse_time(std::string_view text);
/// UTC, in whole seconds.
std::string format_time(WallTime time);
/// UTC, with the six decimals that events and leases need.
std::string format_micro_time(WallTime time);

/// Go's form, such as `1m30s`.
std::optional<Duration> parse_duration(std::string_view text);

/// Rounded for people to read, such as `40 s`, `25 min`, `3.5 h` or `12 days`.
std::string duration_text(double seconds);

/// Exponential backoff: `first` after failure number 1, doubled for each further one, up to `most`.
Duration doubling_delay(Duration first, Duration most, unsigned failures);

/// Converts `when` to the actor clock, given the present on both clocks. At most a year ahead, but max() gives `never`.
inline Instant instant_of(WallTime when, Instant now, WallTime date) {
  return when == WallTime::max() ? never : now + std::clamp<WallTime::duration>(when - date, 0s, 24h * 365);
}

}  // namespace troupe

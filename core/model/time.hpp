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
/// A date, as on cluster objects.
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

/// The wait after failure number `failures` (from 1): `first`, doubled each time, up to `most`.
Duration doubling_delay(Duration first, Duration most, unsigned failures);

/// The reading of the actor clock at a date, given both now. A year off at the most, unless the date is the last.
inline Instant instant_of(WallTime when, Instant now, WallTime date) {
  return when == WallTime::max() ? never : now + std::clamp<WallTime::duration>(when - date, 0s, 24h * 365);
}

}  // namespace troupe

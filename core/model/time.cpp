#include "core/model/time.hpp"

#include <cmath>

#include <absl/time/time.h>

#include "core/model/text.hpp"

namespace troupe {
namespace {

std::string format_utc(const char* format, WallTime time) {
  return absl::FormatTime(format, absl::FromUnixMicros(time.time_since_epoch().count()), absl::UTCTimeZone());
}

}  // namespace

std::optional<WallTime> parse_time(std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, {text.data(), text.size()}, &time, nullptr)) return std::nullopt;
  const auto year_10000 = absl::FromUnixSeconds(253'402'300'800);
  if (time >= year_10000 || time < absl::UniversalEpoch()) return std::nullopt;
  return WallTime{std::chrono::microseconds{absl::ToUnixMicros(time)}};
}

std::string format_time(WallTime time) { return format_utc("%E4Y-%m-%dT%H:%M:%SZ", time); }

std::string format_micro_time(WallTime time) { return format_utc("%E4Y-%m-%dT%H:%M:%E6SZ", time); }

std::optional<Duration> parse_duration(std::string_view text) {
  absl::Duration duration;
  if (!absl::ParseDuration({text.data(), text.size()}, &duration)) return std::nullopt;
  // Far enough from the limit of Duration that a sum of a few cannot overflow.
  if (absl::AbsDuration(duration) > absl::Hours(24 * 365 * 50)) return std::nullopt;
  return absl::ToChronoNanoseconds(duration);
}

std::string duration_text(double seconds) {
  if (seconds < 90) return cat(std::round(seconds), " s");
  if (seconds < 90 * 60) return cat(std::round(seconds / 60), " min");
  const bool is_in_hours = seconds < 72 * 3600;
  const auto count = seconds / (is_in_hours ? 3600 : 24 * 3600);
  return cat(count < 10 ? std::round(10 * count) / 10 : std::round(count), is_in_hours ? " h" : " days");
}

Duration doubling_delay(Duration first, Duration most, unsigned failures) {
  auto delay = first;
  for (unsigned i = 1; i < failures && delay < most; ++i) delay = delay > most / 2 ? most : 2 * delay;
  return std::min(delay, most);
}

}  // namespace troupe

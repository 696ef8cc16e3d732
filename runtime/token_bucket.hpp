#pragma once

#include <algorithm>

#include "core/model/time.hpp"

namespace troupe {

/// A rate limit with bursts. Its only state is the time at which the bucket will be full again.
class TokenBucket {
 public:
  /// A rate that is not positive means no limit.
  TokenBucket(double per_second, std::int64_t burst)
      : interval_{per_second > 0 ? std::chrono::duration_cast<Duration>(1s / std::max(per_second, 1e-3)) : Duration{}},
        allowance_{std::chrono::duration_cast<Duration>(std::min<std::chrono::duration<double>>(
            interval_ * static_cast<double>(std::max<std::int64_t>(0, burst - 1)), 24h))} {}

  /// `now` if a token is available, else the time when one will be.
  Instant next_token(Instant now) const { return paid_until_ <= now + allowance_ ? now : paid_until_ - allowance_; }

  bool is_last_token(Instant now) const { return std::max(paid_until_, now) + interval_ > now + allowance_; }

  /// Takes a token even if none is available, which delays the next one.
  void take(Instant now) { paid_until_ = std::max(paid_until_, now) + interval_; }

 private:
  Duration interval_;
  Duration allowance_;
  Instant paid_until_ = Instant::min();
};

}  // namespace troupe

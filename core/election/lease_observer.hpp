#pragma once

#include <optional>
#include <utility>

#include "core/model/time.hpp"

namespace troupe {

/// Tells whether another program still renews a Lease. The first read has to trust its renewTime. After that, a renewal
/// counts from when it is observed, so clock skew does not matter.
class LeaseObserver {
 public:
  bool is_live(std::string_view holder, WallTime renewed, std::chrono::seconds duration, Instant now, WallTime date) {
    if (!renewed_)
      lapses_ = now + duration - std::clamp<WallTime::duration>(date - renewed, 0s, std::max(duration, 0s));
    if (std::exchange(renewed_, renewed).value_or(renewed) != renewed) lapses_ = now + duration;
    return !holder.empty() && now < lapses_;
  }

 private:
  std::optional<WallTime> renewed_;
  Instant lapses_;
};

}  // namespace troupe

#pragma once

#include <random>

#include "core/model/time.hpp"

namespace troupe {

/// Spreads out timers that would otherwise fire together, in one process or in many.
class Jitter {
 public:
  explicit Jitter(std::uint64_t seed) : random_{static_cast<std::minstd_rand::result_type>(seed)} {}

  /// From `delay` to `delay * (1 + spread)`.
  Duration operator()(Duration delay, double spread) {
    return std::chrono::duration_cast<Duration>(delay * std::uniform_real_distribution{1.0, 1 + spread}(random_));
  }

 private:
  std::minstd_rand random_;
};

}  // namespace troupe

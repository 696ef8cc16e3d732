#pragma once

#include "core/model/time.hpp"

namespace troupe {

struct PoolOptions {
  /// While there is a worker, the leader's own scheduler places nothing.
  bool remote_only = false;
  /// Batches slower than this may bring in another scheduler. With zero, all schedulers always run in parallel.
  Duration slow_batch = 25ms;
};

/// How a batch went at the binder.
struct BatchPace {
  Duration deciding{};
  /// Whether the binder had few binds left to send when the batch arrived, or still had plenty.
  bool found_binder_idle = false;
  bool found_binder_full = false;
  /// Proposals rejected as stale.
  std::size_t conflicts = 0;
};

}  // namespace troupe

#pragma once

#include "core/model/time.hpp"

namespace troupe {

struct PoolOptions {
  /// While there is a worker, the leader's own scheduler places nothing.
  bool remote_only = false;
  /// A batch that is decided faster calls for no second scheduler. With zero, all of them always work at once.
  Duration slow_batch = 25ms;
};

/// How a batch went at the binder.
struct BatchPace {
  Duration deciding{};
  /// The API server had little left to do when the batch came, or still had plenty.
  bool found_binder_idle = false;
  bool found_binder_full = false;
  /// Proposals that no longer held.
  std::size_t conflicts = 0;
};

}  // namespace troupe

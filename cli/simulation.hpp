#pragma once

#include <functional>

#include "adapters/memory/embedded_cluster.hpp"

namespace troupe {

struct SimulationOptions {
  Shared<SchedulerConfig> config;
  WallTime start;
  bool explain = false;
  /// Called now and then while it runs.
  std::function<void()> on_progress;
  /// If set, it stops then, whatever more could happen.
  std::optional<Duration> horizon;
};

/// Runs the service's actors on the cluster, on virtual time, until nothing more can happen. Returns the date then.
WallTime run_to_rest(EmbeddedCluster& cluster, const SimulationOptions& options);

}  // namespace troupe

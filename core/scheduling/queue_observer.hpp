#pragma once

#include <cstdint>
#include <string_view>

#include "core/config/extension_points.hpp"
#include "core/model/time.hpp"

namespace troupe {

/// Where a pod is on its way to a node. The first four are kube-scheduler's queues.
enum class Stage : std::uint8_t { active, backoff, unschedulable, gated, in_flight, consulting, binding, abandoned };

inline constexpr std::size_t stage_count = static_cast<std::size_t>(Stage::abandoned) + 1;

/// Receives scheduling queue events, for metrics.
class QueueObserver {
 public:
  virtual ~QueueObserver() = default;

  /// `event` is kube-scheduler's name for the cause.
  virtual void entered(Stage /*stage*/, std::string_view /*event*/) {}
  /// `change` is +1 when a pod becomes unschedulable and -1 when it ceases to be.
  virtual void unschedulable(std::string_view /*profile*/, PluginSet /*rejecters*/, int /*change*/) {}
};

}  // namespace troupe

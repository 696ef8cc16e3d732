#pragma once

#include <map>

#include "core/replay/replay_record.hpp"

namespace troupe {

/// Times are in seconds, and resources in cores, bytes or units.
struct ReplayFigures {
  struct Waits {
    std::size_t count = 0;
    double mean = 0;
    double median = 0;
    double p95 = 0;
    double longest = 0;

    static Waits of(std::vector<double> waits);
  };

  /// Of the cluster, or of one queue. A job is a gang or a lone pod, and waits from its first pod's creation to its
  /// first bind.
  struct Part {
    Waits waits;
    std::size_t never_started = 0;
    /// The mean of max(1, time from submission to end / max(run time, 10 s)), over the jobs that ended.
    double slowdown = 0;
    /// Of pods.
    std::size_t evictions = 0;
    /// By resource, the part of what the nodes had that pods held, from 0 to 1.
    FlatMap<double> use;
    /// By resource, what evicted pods had held, times for how long.
    FlatMap<double> lost_work;
    /// By level, the mean number of domains that a gang used.
    FlatMap<double> span;
  };

  /// From the first submission of a pod without a node to the last start or end.
  WallTime from;
  WallTime to;
  Part cluster;
  std::map<std::string, Part> queues;

  // For plots. Each value is the mean over one of `steps` equal periods.
  static constexpr std::size_t steps = 120;
  std::map<std::string, std::vector<double>> use_over_time;
  std::vector<double> backlog_over_time;
  /// By the power of two at or above the number of a job's pods.
  std::map<std::size_t, Waits> waits_by_size;

  /// The most pods that were running or waiting at one time.
  std::size_t most_live_pods = 0;

  static ReplayFigures of(const ReplayRecord& record);
};

}  // namespace troupe

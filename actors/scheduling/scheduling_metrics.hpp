#pragma once

#include <set>

#include "core/scheduling/scheduling_queue.hpp"
#include "runtime/metrics.hpp"

// kube-scheduler's metrics, under its names and labels.

namespace troupe {

/// The metrics that the dispatcher records.
class QueueMetrics final : public QueueObserver {
 public:
  explicit QueueMetrics(Metrics& metrics);
  QueueMetrics(const QueueMetrics&) = delete;
  QueueMetrics& operator=(const QueueMetrics&) = delete;
  /// Zeroes what the next dispatcher will count again.
  ~QueueMetrics() override;

  void entered(Stage stage, std::string_view event) override;
  void unschedulable(std::string_view profile, PluginSet rejecters, int change) override;
  /// `queued` counts pending pods in Queues and gangs. `active` of them are still to be tried.
  void show(const SchedulingQueue& queue, std::size_t active, std::size_t queued);

 private:
  CounterMetric incoming_;
  GaugeMetric pending_;
  GaugeMetric unschedulable_;
  std::set<prometheus::Gauge*> gauges_;
};

/// The metrics that the binder records.
class AttemptMetrics {
 public:
  AttemptMetrics(Metrics& metrics, const SchedulerConfig& config);

  /// Call for each pod change. A pod's wait is timed from when `is_in_line` is first true.
  void observe(const Pod& pod, bool is_in_line, Instant now);
  void evicting(std::size_t victims) { victims_().Observe(static_cast<double>(victims)); }
  void decided(std::string_view profile, const Decision& decision);
  void bound(const Pod& pod, Instant now);
  /// `took` runs from sending the bind to the adapter until its result.
  void bind_ended(std::string_view profile, bool succeeded, Duration took);
  void conflict() { conflicts_().Increment(); }
  /// An accepted attempt has failed at an eviction or a volume.
  void failed_later(std::string_view profile) { attempts_("error", profile).Increment(); }
  void show(const Ledger& ledger);

 private:
  struct Wait {
    Instant since;
    unsigned attempts = 0;
  };

  void attempt_ended(std::string_view profile, std::string_view result, Duration took);

  CounterMetric attempts_;
  HistogramMetric attempt_duration_;
  HistogramMetric algorithm_duration_;
  HistogramMetric point_duration_;
  GaugeMetric cache_size_;
  CounterMetric conflicts_;
  CounterMetric preemptions_;
  HistogramMetric victims_;
  HistogramMetric pod_attempts_;
  HistogramMetric pod_duration_;
  /// By UID.
  absl::flat_hash_map<std::string, Wait> waits_;
};

}  // namespace troupe

#pragma once

#include "core/status/use_meter.hpp"
#include "runtime/environment.hpp"

namespace troupe {

/// The binder's metrics of each queue's use and waits over time.
class UseMetrics {
 public:
  /// The environment must outlive it. `clock` reads the actor clock.
  UseMetrics(Environment& environment, std::function<Instant()> clock);
  UseMetrics(const UseMetrics&) = delete;
  UseMetrics& operator=(const UseMetrics&) = delete;
  /// Stops the counters, since another binder or another troupe counts on from here.
  ~UseMetrics();

  void follow(UseMeter& meter, WallTime now);
  void started(const std::string& queue, WallTime::duration wait);

 private:
  Environment& environment_;
  std::function<Instant()> clock_;
  HistogramMetric waits_;
  ObjectGauges::GaugeHandle counters_;
};

}  // namespace troupe

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <prometheus/metric_family.h>

namespace troupe {

/// Per-object gauges, read at each scrape. They bypass prometheus-cpp's registry, where removing a series takes a
/// linear search. Safe to use from any thread.
class ObjectGauges {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;
  /// A name that ends in `_total` is a counter.
  using Sink = std::function<void(const std::string& name, const std::string& help, Labels labels, double value)>;
  /// Runs on the thread that serves the scrape, so it must own what it reads.
  using Source = std::function<void(const Sink&)>;
  /// The gauges are exported for as long as this handle lives.
  using GaugeHandle = std::shared_ptr<const Source>;

  /// Replaces any source with the same key. The board must outlive the result.
  GaugeHandle post(const std::string& key, Source source);
  std::vector<prometheus::MetricFamily> collect() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const Source>> notices_;
};

}  // namespace troupe

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <prometheus/metric_family.h>

namespace troupe {

/// Gauges of objects that come and go, read at each scrape. Taking a series out of prometheus-cpp's own registry means
/// a search through all others of its name. Safe to use from any thread.
class GaugeBoard {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;
  using Sink = std::function<void(const std::string& name, const std::string& help, Labels labels, double value)>;
  /// It runs on the scraper's thread, so it must own what it reads.
  using Source = std::function<void(const Sink&)>;
  /// The gauges are shown for as long as this lives.
  using Notice = std::shared_ptr<const Source>;

  /// It takes the place of any other with that key. The board must outlive the result.
  Notice post(const std::string& key, Source source);
  std::vector<prometheus::MetricFamily> collect() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const Source>> notices_;
};

}  // namespace troupe

#pragma once

#include <memory>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include "runtime/object_gauges.hpp"

namespace troupe {

/// A metric with labels. It caches its series, because the registry's look-up is slow, so each actor needs its own
/// copy. Copies with the same name update the same series.
template <class Series>
class Metric {
 public:
  Metric(prometheus::Family<Series>& family, std::vector<std::string> labels, std::vector<double> buckets = {})
      : family_{&family}, labels_{std::move(labels)}, buckets_{std::move(buckets)} {}

  /// One value for each label.
  template <class... Values>
  Series& operator()(const Values&... values) {
    key_.clear();
    ((key_.append(values).push_back('\0')), ...);
    auto& series = known_[key_];
    if (!series) series = &add({std::string{values}...});
    return *series;
  }

 private:
  Series& add(const std::vector<std::string>& values) {
    prometheus::Labels labels;
    for (std::size_t i = 0; i < labels_.size(); ++i) labels[labels_[i]] = values.at(i);
    if constexpr (std::is_same_v<Series, prometheus::Histogram>) {
      return family_->Add(labels, buckets_);
    } else {
      return family_->Add(labels);
    }
  }

  prometheus::Family<Series>* family_;
  std::vector<std::string> labels_;
  std::vector<double> buckets_;
  absl::flat_hash_map<std::string, Series*> known_;
  std::string key_;
};

using CounterMetric = Metric<prometheus::Counter>;
using GaugeMetric = Metric<prometheus::Gauge>;
using HistogramMetric = Metric<prometheus::Histogram>;

/// Exponential histogram buckets with a factor of 2.
struct Buckets {
  double first;
  int count;
};

/// All metrics of the process. Safe to use from any thread.
class Metrics {
 public:
  using Labels = std::vector<std::string>;

  CounterMetric counter(const std::string& name, const std::string& help, Labels labels = {});
  GaugeMetric gauge(const std::string& name, const std::string& help, Labels labels = {});
  HistogramMetric histogram(const std::string& name, const std::string& help, Buckets buckets, Labels labels = {});

  ObjectGauges& board() { return board_; }

  /// Prometheus' text format. The board's series that differ only in `hidden_label` are summed, and lose that label.
  std::string render(std::string_view hidden_label = {}) const;

 private:
  prometheus::Registry registry_;
  ObjectGauges board_;
};

}  // namespace troupe

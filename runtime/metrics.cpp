#include "runtime/metrics.hpp"

#include <prometheus/text_serializer.h>

namespace troupe {

CounterMetric Metrics::counter(const std::string& name, const std::string& help, Labels labels) {
  return {prometheus::BuildCounter().Name(name).Help(help).Register(registry_), std::move(labels)};
}

GaugeMetric Metrics::gauge(const std::string& name, const std::string& help, Labels labels) {
  return {prometheus::BuildGauge().Name(name).Help(help).Register(registry_), std::move(labels)};
}

HistogramMetric Metrics::histogram(const std::string& name, const std::string& help, Buckets buckets, Labels labels) {
  std::vector<double> bounds{buckets.first};
  while (std::ssize(bounds) < buckets.count) bounds.push_back(2 * bounds.back());
  return {prometheus::BuildHistogram().Name(name).Help(help).Register(registry_), std::move(labels), std::move(bounds)};
}

std::string Metrics::render() const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(registry_.Collect()) + serializer.Serialize(board_.collect());
}

}  // namespace troupe

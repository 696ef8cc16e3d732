#include "runtime/metrics.hpp"

#include <algorithm>

#include <prometheus/text_serializer.h>

namespace troupe {
namespace {

void sum_without(std::string_view hidden_label, prometheus::MetricFamily& family) {
  const auto is_hidden = [&](const prometheus::ClientMetric::Label& label) { return label.name == hidden_label; };
  if (family.metric.empty() || std::ranges::none_of(family.metric.front().label, is_hidden)) return;
  std::map<ObjectGauges::Labels, double> sums;
  for (auto& series : family.metric) {
    std::erase_if(series.label, is_hidden);
    sums[series.label] += family.type == prometheus::MetricType::Counter ? series.counter.value : series.gauge.value;
  }
  family.metric.clear();
  for (const auto& [labels, sum] : sums) {
    auto& series = family.metric.emplace_back();
    series.label = labels;
    series.gauge.value = series.counter.value = sum;
  }
}

}  // namespace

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

std::string Metrics::render(std::string_view hidden_label) const {
  auto families = board_.collect();
  for (auto& family : families) sum_without(hidden_label, family);
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(registry_.Collect()) + serializer.Serialize(families);
}

}  // namespace troupe

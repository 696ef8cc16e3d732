#pragma once

#include "core/quota/quota_reports.hpp"
#include "runtime/metrics.hpp"

namespace troupe {

/// Koordinator's gauges for one quota, under its names and labels. The series go with it.
class QuotaGauges {
 public:
  /// `report` has been through the decorators already.
  QuotaGauges(Metrics& metrics, const QuotaReport& report);
  QuotaGauges(const QuotaGauges&) = delete;
  QuotaGauges& operator=(const QuotaGauges&) = delete;
  ~QuotaGauges();

  /// False, with nothing shown, if the report needs other series.
  bool show(const QuotaReport& report);

 private:
  struct Series {
    GaugeMetric* metric;
    prometheus::Gauge* gauge;
  };

  static std::vector<std::string> shape_of(const QuotaReport& report);

  GaugeMetric spec_;
  GaugeMetric status_;
  std::vector<std::string> shape_;
  std::vector<Series> series_;
};

}  // namespace troupe

#include "actors/quota/quota_gauges.hpp"

namespace troupe {
namespace {

const Metrics::Labels quota_labels{"name", "resource", "tree", "is_parent", "parent", "field"};

/// Calls `visit` with whether the series is of the spec gauge, its field, its resource and its value.
template <class Visit>
void for_each_series(const QuotaReport& report, Visit visit) {
  const auto& spec = report.quota->spec;
  for (const auto& [resource, used] : report.figures.front()) {
    for (const auto& [field, list] :
         {std::pair{"min", &spec.min}, {"max", &spec.max}, {"sharedWeight", &spec.weight}}) {
      for (const bool of_spec : {true, false}) visit(of_spec, field, resource, list->get(resource));
    }
    for (std::size_t i = 0; i < figure_names.size(); ++i)
      visit(false, figure_names.at(i), resource, report.figures[i].get(resource));
    if (spec.says(quota_key::is_root))
      visit(false, "unschedulable-resource", resource, spec.unschedulable.get(resource));
  }
}

}  // namespace

QuotaGauges::QuotaGauges(Metrics& metrics, const QuotaReport& report)
    : spec_{metrics.gauge("scheduler_elastic_quota_spec", "What each quota's spec says.", quota_labels)},
      status_{metrics.gauge("scheduler_elastic_quota_status", "Each quota's figures.", quota_labels)},
      shape_{shape_of(report)} {
  for_each_series(report, [&](bool of_spec, std::string_view field, const std::string& resource, std::int64_t) {
    auto& metric = of_spec ? spec_ : status_;
    series_.push_back({&metric, &metric.add({report.quota->name, resource, report.tree,
                                             report.is_parent ? "true" : "false", report.parent, std::string{field}})});
  });
  show(report);
}

QuotaGauges::~QuotaGauges() {
  for (const auto& [metric, gauge] : series_) metric->drop(*gauge);
}

bool QuotaGauges::show(const QuotaReport& report) {
  if (shape_of(report) != shape_) return false;
  auto series = series_.begin();
  for_each_series(report, [&](bool, std::string_view, const std::string&, std::int64_t value) {
    (series++)->gauge->Set(static_cast<double>(value));
  });
  return true;
}

std::vector<std::string> QuotaGauges::shape_of(const QuotaReport& report) {
  std::vector shape{report.tree, report.parent, cat(report.is_parent, report.quota->spec.says(quota_key::is_root))};
  for (const auto& [resource, used] : report.figures.front()) shape.push_back(resource);
  return shape;
}

}  // namespace troupe

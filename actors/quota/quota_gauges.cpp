#include "actors/quota/quota_gauges.hpp"

#include "core/status/resource_seconds.hpp"

namespace troupe {
namespace {

void read_gauges(const QuotaReport& report, const std::string& resource, const ObjectGauges::Sink& sink) {
  const auto labels = [&](std::string_view field) {
    return ObjectGauges::Labels{{"field", std::string{field}}, {"is_parent", report.is_parent ? "true" : "false"},
                                {"name", report.quota->name},  {"parent", report.parent},
                                {"resource", resource},        {"tree", report.tree}};
  };
  // As Koordinator has them: cpu in millicores, and the rest in units.
  const auto value_in = [&](const Amounts& amounts) {
    const auto amount = static_cast<double>(amounts.get(resource));
    return resource == resource::cpu ? amount : in_units(resource, amount);
  };
  const auto status = [&](std::string_view field, const Amounts& amounts) {
    sink("scheduler_elastic_quota_status", "Each quota's figures.", labels(field), value_in(amounts));
  };
  const auto& spec = report.quota->spec;
  for (const auto& [field, amounts] :
       {std::pair{"min", &spec.min}, {"max", &spec.max}, {"sharedWeight", &spec.weight}}) {
    sink("scheduler_elastic_quota_spec", "What each quota's spec says.", labels(field), value_in(*amounts));
    status(field, *amounts);
  }
  for (std::size_t i = 0; i < figure_names.size(); ++i) status(figure_names.at(i), report.figures[i]);
  if (spec.says(quota_key::is_root)) status("unschedulable-resource", spec.unschedulable);
}

}  // namespace

ObjectGauges::GaugeHandle post_quota_gauges(ObjectGauges& board, QuotaReport report) {
  const auto key = "quota/" + report.quota->name;
  return board.post(key, [report = std::move(report)](const ObjectGauges::Sink& sink) {
    for (const auto& [resource, used] : report.figures.front()) read_gauges(report, resource, sink);
  });
}

}  // namespace troupe

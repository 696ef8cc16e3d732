#include "core/status/quota_reports.hpp"

namespace troupe {

std::vector<Amounts> figures_of(const QuotaUsage& usage, const QuotaNode& quota) {
  const bool is_inner = !quota.is_top();
  const bool has_runtime = usage.has_runtime(quota);
  return {quota.amounts([](const QuotaResource& dimension) { return dimension.used.all; }),
          quota.amounts([&](const QuotaResource& dimension) { return has_runtime ? dimension.runtime() : 0; }),
          quota.amounts(&QuotaResource::request),
          quota.amounts([&](const QuotaResource& dimension) { return is_inner ? dimension.child_request : 0; }),
          quota.amounts(&QuotaResource::guaranteed),
          quota.amounts([&](const QuotaResource& dimension) { return is_inner ? dimension.allocated : 0; }),
          quota.amounts(&QuotaResource::pinned_request),
          quota.amounts([](const QuotaResource& dimension) { return dimension.used.pinned; })};
}

QuotaReport report_on(const QuotaUsage& usage, const QuotaNode& quota) {
  QuotaReport report{quota.object,        figures_of(usage, quota), quota.tree,
                     quota.parent_name(), quota.is_parent(),        quota.object->faults};
  report.faults.insert(report.faults.end(), quota.faults.begin(), quota.faults.end());
  return report;
}

}  // namespace troupe

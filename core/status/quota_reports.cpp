#include "core/status/quota_reports.hpp"

namespace troupe {

std::vector<Amounts> figures_of(const QuotaBook& book, const QuotaNode& quota) {
  const bool is_inner = !quota.is_top();
  const bool has_runtime = book.has_runtime(quota);
  return {quota.amounts([](const Meter& meter) { return meter.used.all; }),
          quota.amounts([&](const Meter& meter) { return has_runtime ? meter.runtime() : 0; }),
          quota.amounts(&Meter::request),
          quota.amounts([&](const Meter& meter) { return is_inner ? meter.child_request : 0; }),
          quota.amounts(&Meter::guaranteed),
          quota.amounts([&](const Meter& meter) { return is_inner ? meter.allocated : 0; }),
          quota.amounts(&Meter::pinned_request),
          quota.amounts([](const Meter& meter) { return meter.used.pinned; })};
}

QuotaReport report_on(const QuotaBook& book, const QuotaNode& quota) {
  QuotaReport report{quota.object,        figures_of(book, quota), quota.tree,
                     quota.parent_name(), quota.is_parent(),       quota.object->faults};
  report.faults.insert(report.faults.end(), quota.faults.begin(), quota.faults.end());
  return report;
}

}  // namespace troupe

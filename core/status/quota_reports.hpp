#pragma once

#include <functional>

#include "core/events/event.hpp"
#include "core/ledger/quota_usage.hpp"

namespace troupe {

/// The ledger's figures for one quota object.
struct QuotaReport {
  Shared<Quota> quota;
  /// By Figure, with zeros. Empty if it lost its name to an older quota.
  std::vector<Amounts> figures;
  std::string tree;
  /// Empty for the root.
  std::string parent;
  bool is_parent = false;
  std::vector<std::string> faults;

  bool operator==(const QuotaReport&) const = default;
};

/// What has changed for the quota controller.
struct QuotaNews {
  std::vector<QuotaReport> quotas;
  /// By key.
  std::vector<std::string> removed;
  /// The built-in quotas that have no object, and whose namespace may exist.
  std::vector<Shared<Quota>> missing;
};

/// Edits the reported copy of one of a quota's lists.
using QuotaDecorator = std::function<void(const Quota&, Amounts&)>;

std::vector<Amounts> figures_of(const QuotaUsage& usage, const QuotaNode& quota);
QuotaReport report_on(const QuotaUsage& usage, const QuotaNode& quota);

}  // namespace troupe

#pragma once

#include <functional>

#include "core/events/event.hpp"
#include "core/ledger/quota_usage.hpp"

namespace troupe {

/// The amounts to publish for one ElasticQuota, such as used, request and runtime.
struct QuotaReport {
  Shared<Quota> quota;
  /// Indexed by Figure, zeros included. Empty if the quota is ignored because an older one has the same name.
  std::vector<Amounts> figures;
  std::string tree;
  /// Empty for the root.
  std::string parent;
  bool is_parent = false;
  std::vector<std::string> faults;

  bool operator==(const QuotaReport&) const = default;
};

/// What has changed for the quota controller.
struct QuotaUpdates {
  std::vector<QuotaReport> quotas;
  /// The keys of deleted quotas.
  std::vector<std::string> removed;
  /// The built-in quotas to create: those that have no object yet, and whose namespace may exist.
  std::vector<Shared<Quota>> missing;
};

/// A hook that edits one of a quota's resource lists before it is published. Scheduling does not see the edit.
using QuotaDecorator = std::function<void(const Quota&, Amounts&)>;

std::vector<Amounts> figures_of(const QuotaUsage& usage, const QuotaNode& quota);
QuotaReport report_on(const QuotaUsage& usage, const QuotaNode& quota);

}  // namespace troupe

#pragma once

#include <optional>

#include "core/model/resources.hpp"
#include "core/model/time.hpp"

namespace troupe {

class Setting;

inline constexpr std::string_view quota_plugin_name = "ElasticQuota";

/// The `pluginConfig` of ElasticQuota, with Koordinator's feature gates.
struct QuotaArgs {
  static Amounts boundless() { return {{"cpu", max_amount}, {"memory", max_amount / 5}}; }

  bool has_runtime = true;
  bool scales_min = true;
  /// Whether each ancestor is held to its runtime, or to nothing. Absent holds each to its `max`.
  std::optional<bool> checks_parents;
  bool preempts_in_default = false;
  bool revokes = false;
  Duration revoke_delay = 120s;
  Duration revoke_interval = 1s;
  Amounts default_max = boundless();
  Amounts system_max = boundless();
  std::string home_namespace = "koordinator-system";

  bool guarantees_usage = false;
  bool ignores_overhead = false;
  bool ignores_terminating = false;
  bool ignores_lingering = false;
  bool has_default = true;
  bool allows_pods_in_parents = false;
  /// Absent follows the ElasticQuotaProfile CRD.
  std::optional<bool> has_trees;

  bool operator==(const QuotaArgs&) const = default;
};

/// Throws FieldError.
QuotaArgs read_quota_args(const Setting& args);

}  // namespace troupe

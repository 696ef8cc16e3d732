#include "core/config/quota_args.hpp"

#include <nlohmann/json.hpp>

#include "core/config/setting.hpp"

namespace troupe {
namespace {

Amounts read_quota_max(const Setting& list) {
  ResourceList read;
  for (const auto& name : list.keys()) {
    const auto entry = list[name];
    if (!entry) continue;
    const auto quantity = Quantity::parse(entry.json().is_number() ? entry.json().dump() : entry.text());
    if (!quantity || *quantity < Quantity{}) entry.fail("must be a quantity that is not negative");
    read[name] = *quantity;
  }
  return read.empty() ? QuotaArgs::boundless() : to_amounts(read);
}

/// Unlike kube-scheduler's own durations, it may be zero.
Duration read_wait(const Setting& setting, Duration fallback) {
  const auto wait = setting ? parse_duration(setting.text()) : fallback;
  if (!wait || *wait < 0s) setting.fail("must be a duration such as 120s that is not negative");
  return *wait;
}

void read_gates(const Setting& gates, QuotaArgs& args) {
  gates.allow_only({"ElasticQuotaGuaranteeUsage", "ElasticQuotaIgnorePodOverhead",
                    "ElasticQuotaImmediateIgnoreTerminatingPod", "ElasticQuotaIgnoreTerminatingPod",
                    "DisableDefaultQuota", "SupportParentQuotaSubmitPod", "MultiQuotaTree"});
  args.guarantees_usage = gates["ElasticQuotaGuaranteeUsage"].flag(false);
  args.ignores_overhead = gates["ElasticQuotaIgnorePodOverhead"].flag(false);
  args.ignores_terminating = gates["ElasticQuotaImmediateIgnoreTerminatingPod"].flag(false);
  args.ignores_lingering = gates["ElasticQuotaIgnoreTerminatingPod"].flag(false);
  args.has_default = !gates["DisableDefaultQuota"].flag(false);
  args.allows_pods_in_parents = gates["SupportParentQuotaSubmitPod"].flag(false);
  if (gates["MultiQuotaTree"]) args.has_trees = gates["MultiQuotaTree"].flag(false);
}

}  // namespace

QuotaArgs read_quota_args(const Setting& args) {
  args.allow_only({"apiVersion", "kind", "enableRuntimeQuota", "enableMinQuotaScale", "enableCheckParentQuota",
                   "disableDefaultQuotaPreemption", "monitorAllQuotas", "delayEvictTime", "revokePodInterval",
                   "defaultQuotaGroupMax", "systemQuotaGroupMax", "quotaGroupNamespace", "enableQueueHint",
                   "quotaSnapshotUpdateInterval", "hookPlugins", "featureGates"});
  const QuotaArgs defaults;
  QuotaArgs read{
      .has_runtime = args["enableRuntimeQuota"].flag(true),
      .scales_min = args["enableMinQuotaScale"].flag(true),

      .preempts_in_default = !args["disableDefaultQuotaPreemption"].flag(true),
      .revokes = args["monitorAllQuotas"].flag(false),
      .revoke_delay = read_wait(args["delayEvictTime"], defaults.revoke_delay),
      .revoke_interval = std::max<Duration>(10ms, read_wait(args["revokePodInterval"], defaults.revoke_interval)),
      .default_max = read_quota_max(args["defaultQuotaGroupMax"]),
      .system_max = read_quota_max(args["systemQuotaGroupMax"]),
      .home_namespace = args["quotaGroupNamespace"].text(defaults.home_namespace)};
  if (const auto checks = args["enableCheckParentQuota"]) read.checks_parents = checks.flag(false);
  read_gates(args["featureGates"], read);
  return read;
}

}  // namespace troupe

#pragma once

#include <absl/strings/str_replace.h>

#include "tests/support/queues.hpp"

namespace troupe::test {

/// `Q/` in `metadata` stands for Koordinator's prefix.
inline Object quota(const std::string& name, std::string_view min, std::string_view max,
                    std::string_view metadata = "") {
  return custom_object(
      Kind::quota, name, cat("min: {", min, "}, max: {", max, "}"),
      cat("metadata: {", absl::StrReplaceAll(std::string{metadata}, {{"Q/", std::string{quota_key::prefix}}}), "}"));
}

inline PodBuilder in_quota(PodBuilder builder, std::string_view quota) {
  return builder.labels(cat(quota_key::name, ": ", quota));
}
inline PodBuilder quota_pod(const std::string& name, std::string_view quota, int cores) {
  return in_quota(pod(name).cpu(cores), quota);
}
inline PodBuilder pinned(PodBuilder builder) { return builder.labels(cat(quota_key::preemptible, ": 'false'")); }

/// It asks, and fits no node.
inline PodBuilder wish(const std::string& quota, int cores) {
  return quota_pod(quota + "-wish", quota, cores).spec("nodeSelector: {pool: none}");
}

inline SchedulerConfig quota_config(std::string_view args) {
  return profile_with(cat("pluginConfig: [{name: ElasticQuota, args: {", args, "}}]"));
}

}  // namespace troupe::test

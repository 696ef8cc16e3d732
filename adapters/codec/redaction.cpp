#include "adapters/codec/redaction.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/model/quota.hpp"

namespace troupe {
namespace {

constexpr std::array private_fields{"env",           "envFrom",       "command",
                                    "args",          "livenessProbe", "readinessProbe",
                                    "startupProbe",  "lifecycle",     "ephemeralContainers",
                                    "managedFields", "lastState",     "volumeAttributes",
                                    "options",       "mountOptions",  "parameters",
                                    "data",          "networkData"};

/// Maps with user-defined keys, in which a key such as `env` must be kept.
constexpr std::array open_maps{"labels",        "matchLabels", "nodeSelector", "selector", "quotaLabels",
                               "minTaskMember", "attributes",  "capacity",     "counters", "consumedCapacity"};

bool matters(std::string_view annotation) {
  constexpr auto prefixes = std::to_array<std::string_view>({"kube-scheduler-simulator.sigs.k8s.io/",
                                                             "volcano.sh/",
                                                             "scheduling.volcano.sh/",
                                                             "scheduling.k8s.io/",
                                                             quota_key::prefix,
                                                             "sla-waiting-time",
                                                             "troupe/",
                                                             "pv.kubernetes.io/",
                                                             "volume.kubernetes.io/",
                                                             "volume.beta.kubernetes.io/",
                                                             "storageclass.",
                                                             "storage.alpha.kubernetes.io/",
                                                             "gang.scheduling.koordinator.sh/",
                                                             "scheduling.koordinator.sh/",
                                                             "pod-group-name",
                                                             "godel.bytedance.com/pod-group-name",
                                                             "yunikorn.apache.org/app-id",
                                                             "yunikorn.apache.org/queue",
                                                             "yunikorn.apache.org/task-group",
                                                             "yunikorn.apache.org/schedulingPolicyParameters",
                                                             "kueue.x-k8s.io/pod-group-",
                                                             "kueue.x-k8s.io/podset-",
                                                             "kueue.x-k8s.io/workload",
                                                             "batch.kubernetes.io/job-completion-index",
                                                             "jobset.sigs.k8s.io/job-index",
                                                             "training.kubeflow.org/replica-index",
                                                             "leaderworkerset.sigs.k8s.io/worker-index",
                                                             "apps.kubernetes.io/pod-index",
                                                             "alpha.jobset.sigs.k8s.io/exclusive-topology",
                                                             "resource.kubernetes.io/",
                                                             "gpu-fraction",
                                                             "gpu-memory"});
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return annotation.starts_with(prefix); });
}

/// A container's state can hold its termination message. Only when it ended matters.
nlohmann::ordered_json end_in(const nlohmann::ordered_json& state) {
  static const nlohmann::ordered_json::json_pointer end{"/terminated/finishedAt"};
  auto kept = nlohmann::ordered_json::object();
  if (state.contains(end)) kept[end] = state.at(end);
  return kept;
}

}  // namespace

void redact(nlohmann::ordered_json& object) {
  for (std::vector left{&object}; !left.empty();) {
    auto& value = *left.back();
    left.pop_back();
    std::vector<std::string> dropped;
    for (const auto& [key, part] : value.items()) {
      if (std::ranges::count(private_fields, key) > 0) dropped.push_back(key);
    }
    for (const auto& key : dropped) value.erase(key);
    for (const auto& [key, part] : value.items()) {
      if (key == "annotations" && part.is_object()) {
        auto kept = nlohmann::ordered_json::object();
        for (const auto& [name, text] : part.items()) {
          if (matters(name)) kept[name] = text;
        }
        part = std::move(kept);
      } else if (key == "state" && part.is_object()) {
        part = end_in(part);
      } else if (part.is_structured() && std::ranges::count(open_maps, key) == 0) {
        left.push_back(&part);
      }
    }
  }
}

std::string redacted(std::string_view object) {
  auto json = nlohmann::ordered_json::parse(object);
  redact(json);
  return json.dump();
}

}  // namespace troupe

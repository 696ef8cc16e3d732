#include "adapters/manifests/decode_manifest.hpp"

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decode_pod.hpp"

namespace troupe {
namespace {

void decode_job(const Field& object, WorkloadResource& job) {
  const auto spec = object["spec"];
  job.replicas = spec["suspend"].flag() ? 0 : spec["parallelism"].int32(1, 0);
  if (spec["completions"] || !spec["parallelism"]) job.completions = spec["completions"].int32(1, 0);
  job.succeeded = object["status"]["succeeded"].int32(0, 0);
  object["status"]["conditions"].for_each([&](const Field& condition) {
    for (const auto* ending : {"Complete", "Failed", "FailureTarget", "SuccessCriteriaMet"}) {
      if (condition["type"].view() == ending && condition["status"].view() == "True") job.replicas = 0;
    }
  });
}

}  // namespace

WorkloadResource decode_workload(WorkloadKind kind, const Manifest& manifest, const Field& object) {
  const auto spec = object["spec"];
  WorkloadResource workload{
      .kind = kind, .ns = manifest.ns, .name = manifest.name, .owner = decode_owner(object["metadata"])};
  if (!spec["template"]) spec["template"].fail("is required");
  decode_pod(spec["template"], workload.pod_template);
  const auto& labels = workload.pod_template.labels;
  if (kind == WorkloadKind::replication_controller) {
    workload.selector = Selector::of(spec["selector"] ? spec["selector"].labels() : labels);
  } else {
    workload.selector = decode_selector(spec["selector"]).value_or(Selector{});
  }
  if (!workload.selector.matches(labels)) spec["selector"].fail("does not match the labels of the template");

  workload.replicas = spec["replicas"].int32(1, 0);
  workload.first_ordinal = spec["ordinals"]["start"].int32(0, 0);
  workload.claim_templates = spec["volumeClaimTemplates"].collect(
      [](const Field& claim) { return claim["metadata"]["name"].required_text(); });
  if (kind == WorkloadKind::job) decode_job(object, workload);
  workload.terminating = object["metadata"]["deletionTimestamp"].time().has_value();
  workload.is_gang = asks_for_gang(object["metadata"]);
  return workload;
}

void add_rule(RuleKind kind, const Manifest& manifest, const Field& object, AdmissionRules& rules) {
  switch (kind) {
    case RuleKind::priority_class: {
      const bool never_preempts =
          object["preemptionPolicy"].choice<bool>({{"", false}, {"PreemptLowerPriority", false}, {"Never", true}});
      rules.priority_classes[manifest.name] = {
          object["value"].int32(), never_preempts ? "Never" : "PreemptLowerPriority", object["globalDefault"].flag()};
      break;
    }
    case RuleKind::limit_range:
      object["spec"]["limits"].for_each([&](const Field& item) {
        if (!item["type"].choice<bool>({{"Container", true}, {"Pod", false}, {"PersistentVolumeClaim", false}})) return;
        rules.limits[manifest.ns].push_back({item["min"].resources(), item["max"].resources(),
                                             item["default"].resources(), item["defaultRequest"].resources()});
      });
      break;
    case RuleKind::runtime_class:
      rules.runtime_classes[manifest.name] = {object["overhead"]["podFixed"].resources(),
                                              object["scheduling"]["nodeSelector"].labels(),
                                              object["scheduling"]["tolerations"].collect(decode_toleration)};
      break;
  }
}

}  // namespace troupe

#include "adapters/manifests/decode_manifest.hpp"

#include "adapters/codec/decode_constraints.hpp"

namespace troupe {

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
    case RuleKind::training_runtime:
    case RuleKind::claim_template:
      break;
    case RuleKind::runtime_class:
      rules.runtime_classes[manifest.name] = {object["overhead"]["podFixed"].resources(),
                                              object["scheduling"]["nodeSelector"].labels(),
                                              object["scheduling"]["tolerations"].collect(decode_toleration)};
      break;
  }
}

}  // namespace troupe

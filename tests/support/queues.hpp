#pragma once

#include "adapters/codec/decoder.hpp"
#include "tests/support/builders.hpp"

namespace troupe::test {

// Each `spec` and `rest` is the inside of a flow map.

inline nlohmann::json custom_json(Kind kind, const std::string& name, std::string_view spec, std::string_view rest) {
  auto json = from_yaml(cat("metadata: {name: ", name, ", uid: ", name, ", ", born(), "}, spec: {", spec, "}"));
  if (info_of(kind).namespaced) json["metadata"]["namespace"] = "default";
  json.merge_patch(from_yaml(rest));
  return json;
}

inline Object custom_object(Kind kind, const std::string& name, std::string_view spec, std::string_view rest) {
  return decoded(kind, custom_json(kind, name, spec, rest));
}

inline Object queue(const std::string& name, std::string_view spec = "", std::string_view rest = "") {
  return custom_object(Kind::queue, name, spec, rest);
}

inline Object group(const std::string& name, std::string_view spec, std::string_view rest = "") {
  return custom_object(Kind::pod_group, name, spec, rest);
}

/// The `rest` that gives an object these annotations.
inline std::string marked(std::string_view annotations) { return cat("metadata: {annotations: {", annotations, "}}"); }

inline Object command(const std::string& name, std::string_view action, std::string_view target, Duration at = {}) {
  return custom_object(Kind::command, name, "",
                       cat("action: ", action, ", metadata: {", born(at),
                           "}, target: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, name: ", target, "}"));
}

/// The pod GROUP-INDEX.
inline PodBuilder member(const std::string& group, int index) {
  return pod(cat(group, "-", index))
      .metadata(cat(born(), ", annotations: {scheduling.k8s.io/group-name: ", group, "}"));
}

inline PodBuilder lone_pod(const std::string& name, std::string_view queue, Duration at = {}) {
  return pod(name).metadata(cat(born(at), ", annotations: {scheduling.volcano.sh/queue-name: ", queue, "}"));
}

inline Object priority_class(const std::string& name, int value) {
  return object(Kind::priority_class, name, cat("value: ", value));
}

}  // namespace troupe::test

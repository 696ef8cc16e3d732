#pragma once

#include <nlohmann/json.hpp>

#include "core/federation/type_config.hpp"

namespace troupe {

// The parts of the CRDs that troupe prints.

using Schema = nlohmann::ordered_json;

inline Schema scalar(std::string_view type, std::string_view meaning) {
  Schema schema{{"type", type}, {"description", meaning}};
  if (type == "integer") schema["format"] = "int32";
  return schema;
}

inline Schema map_of(const Schema& value, std::string_view meaning) {
  return {{"type", "object"}, {"description", meaning}, {"additionalProperties", value}};
}

inline Schema resource_map(std::string_view meaning) {
  return map_of({{"x-kubernetes-int-or-string", true},
                 {"pattern", R"(^[+-]?(\d+\.?\d*|\.\d+)([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d+)?$)"}},
                meaning);
}

/// Fields that troupe does not read are kept, since clients written for the original CRDs set some.
inline Schema record_of(const Schema& properties) {
  return {{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}, {"properties", properties}};
}

inline Schema column(std::string_view name, std::string_view type, std::string_view path) {
  return {{"name", name}, {"type", type}, {"jsonPath", path}};
}

inline Schema list_of(const Schema& item) { return {{"type", "array"}, {"items", item}}; }

inline Schema definition(const ApiType& type, bool has_status_subresource, const Schema& properties,
                         const std::vector<Schema>& columns, const std::vector<std::string>& short_names = {}) {
  Schema version{{"name", type.version},
                 {"served", true},
                 {"storage", true},
                 {"additionalPrinterColumns", columns},
                 {"schema", {{"openAPIV3Schema", {{"type", "object"}, {"properties", properties}}}}}};
  version["additionalPrinterColumns"].push_back(column("Age", "date", ".metadata.creationTimestamp"));
  if (has_status_subresource) version["subresources"]["status"] = Schema::object();
  Schema metadata{{"name", cat(type.plural, ".", type.group)}};
  // The API server demands it of a group under k8s.io.
  if (type.group.ends_with(".k8s.io"))
    metadata["annotations"]["api-approved.kubernetes.io"] = "unapproved, the group that existing objects use";
  return {{"apiVersion", "apiextensions.k8s.io/v1"},
          {"kind", "CustomResourceDefinition"},
          {"metadata", metadata},
          {"spec",
           {{"group", type.group},
            {"scope", type.namespaced ? "Namespaced" : "Cluster"},
            {"names", {{"kind", type.kind}, {"plural", type.plural}, {"shortNames", short_names}}},
            {"versions", Schema::array({version})}}}};
}

std::vector<Schema> kubefed_definitions();

/// For namespaces, Deployments and ReplicaSets, after the Namespace that holds them.
std::vector<Schema> kubefed_type_configs();

}  // namespace troupe

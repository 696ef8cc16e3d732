#include "cli/crd_schema.hpp"

namespace troupe {
namespace {

std::vector<TypeConfig> usual_types() {
  const auto federated = [](const ApiType& target) {
    return TypeConfig{target, {"types.kubefed.io", "v1beta1", "Federated" + target.kind, "federated" + target.plural}};
  };
  return {federated({"", "v1", "Namespace", "namespaces", false}),
          federated({"apps", "v1", "Deployment", "deployments"}),
          federated({"apps", "v1", "ReplicaSet", "replicasets"})};
}

Schema with_free_status(const Schema& spec) {
  return {{"spec", record_of(spec)}, {"status", record_of(Schema::object())}};
}

Schema type_config_definition() {
  const auto type = record_of({{"group", scalar("string", "Its API group.")},
                               {"version", scalar("string", "Its version.")},
                               {"kind", scalar("string", "Its kind.")},
                               {"pluralName", scalar("string", "Its name in paths.")},
                               {"scope", scalar("string", "Namespaced or Cluster.")}});
  return definition(
      kubefed::type_configs, true,
      with_free_status(
          {{"propagation", scalar("string", "Enabled or Disabled.")}, {"targetType", type}, {"federatedType", type}}),
      {column("Propagation", "string", ".status.propagationController")}, {"ftc"});
}

Schema cluster_definition() {
  const Schema spec{
      {"apiEndpoint", scalar("string", "A URL, or a host with or without a port.")},
      {"caBundle", scalar("string", "PEM in base64. Default: the system's roots.")},
      {"secretRef",
       record_of({{"name", scalar("string", "The Secret beside it whose key `token` holds a bearer token.")}})},
      {"disabledTLSValidations", list_of(scalar("string", "*, SubjectName or ValidityPeriod."))}};
  return definition(kubefed::clusters, true, with_free_status(spec),
                    {column("Ready", "string", ".status.conditions[?(@.type=='Ready')].status"),
                     column("Version", "string", ".status.kubernetesVersion")},
                    {"kfc"});
}

Schema preference_definition() {
  const auto count = [](const char* meaning) {
    return Schema{{"type", "integer"}, {"format", "int64"}, {"description", meaning}};
  };
  const auto wish = record_of({{"weight", count("Its part of the replicas.")},
                               {"minReplicas", count("What it gets first.")},
                               {"maxReplicas", count("The most that it gets.")}});
  const Schema spec{{"targetKind", scalar("string", "FederatedDeployment or FederatedReplicaSet.")},
                    {"totalReplicas", scalar("integer", "Over all members.")},
                    {"rebalance", scalar("boolean", "Whether replicas that are ready may move.")},
                    {"intersectWithClusterSelector",
                     scalar("boolean", "Whether only the members that the target selects get replicas.")},
                    {"clusters", map_of(wish, "By member, or * for the rest. Default: equal weights.")}};
  return definition(kubefed::preferences, false, {{"spec", record_of(spec)}},
                    {column("Kind", "string", ".spec.targetKind"), column("Total", "integer", ".spec.totalReplicas")},
                    {"rsp"});
}

Schema federated_definition(const ApiType& type) {
  const auto open = record_of(Schema::object());
  const auto patch = record_of({{"op", scalar("string", "add, remove or replace, which is the default.")},
                                {"path", scalar("string", "A JSON pointer into the copy.")}});
  const Schema spec{
      {"template", open},
      {"placement", record_of({{"clusters", list_of(record_of({{"name", scalar("string", "A member.")}}))},
                               {"clusterSelector", open}})},
      {"overrides",
       list_of(record_of({{"clusterName", scalar("string", "A member.")}, {"clusterOverrides", list_of(patch)}}))},
      {"retainReplicas", scalar("boolean", "Whether each copy keeps the replicas that it has.")}};
  return definition(type, true, with_free_status(spec),
                    {column("Propagated", "string", ".status.conditions[0].status"),
                     column("Reason", "string", ".status.conditions[0].reason")});
}

Schema type_entry(const ApiType& type) {
  return {{"group", type.group},
          {"version", type.version},
          {"kind", type.kind},
          {"pluralName", type.plural},
          {"scope", type.namespaced ? "Namespaced" : "Cluster"}};
}

}  // namespace

std::vector<Schema> kubefed_definitions() {
  std::vector<Schema> definitions;
  for (const auto define : {type_config_definition, cluster_definition, preference_definition})
    definitions.push_back(define());
  for (const auto& type : usual_types()) definitions.push_back(federated_definition(type.federated));
  return definitions;
}

std::vector<Schema> kubefed_type_configs() {
  const auto* ns = "kube-federation-system";
  std::vector<Schema> objects;
  objects.push_back({{"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", {{"name", ns}}}});
  for (const auto& [target, federated] : usual_types()) {
    objects.push_back(
        {{"apiVersion", kubefed::type_configs.api_version()},
         {"kind", kubefed::type_configs.kind},
         {"metadata",
          {{"name", target.group.empty() ? target.plural : cat(target.plural, ".", target.group)}, {"namespace", ns}}},
         {"spec",
          {{"propagation", "Enabled"}, {"targetType", type_entry(target)}, {"federatedType", type_entry(federated)}}}});
  }
  return objects;
}

}  // namespace troupe

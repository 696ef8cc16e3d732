#include "core/federation/desired_copy.hpp"

#include <set>

#include <absl/hash/hash.h>

namespace troupe {
namespace {

std::span<const Tree> overrides_for(const Tree& federated, const std::string& member) {
  for (const auto& entry : items_at(federated, "spec", "overrides")) {
    if (part(entry, "clusterName") == member) return items_at(entry, "clusterOverrides");
  }
  return {};
}

void retain(Tree& into, const Tree& live, const char* field) {
  if (const auto& value = part(live, field); !value.is_null()) into[field] = value;
}

void retain_of_service(Tree& spec, const Tree& live) {
  for (const auto* field : {"clusterIP", "clusterIPs", "healthCheckNodePort"}) retain(spec, live, field);
  const auto identity = [](const Tree& port) {
    return std::tuple{text_at(port, "name"), text_at(port, "protocol").empty() ? "TCP" : text_at(port, "protocol"),
                      number_at(port, "port")};
  };
  if (!part(spec, "ports").is_array()) return;
  for (auto& port : spec["ports"]) {
    for (const auto& known : items_at(live, "ports")) {
      if (identity(known) == identity(port)) retain(port, known, "nodePort");
    }
  }
}

void retain_fields(Tree& copy, const ApiType& type, const Tree& federated, const Tree& live) {
  for (const auto* field : {"resourceVersion", "annotations", "finalizers"})
    retain(copy["metadata"], part(live, "metadata"), field);
  if (part(federated, "spec", "retainReplicas") == true && !part(live, "spec", "replicas").is_null())
    retain(copy["spec"], part(live, "spec"), "replicas");
  if (type.api_version() != "v1") return;
  if (type.kind == "Service") retain_of_service(copy["spec"], part(live, "spec"));
  if (type.kind == "ServiceAccount" && items_at(copy, "secrets").empty()) retain(copy, live, "secrets");
}

/// Unlike in RFC 6902, `replace` also sets a key that is missing from an existing map.
void apply_override(Tree& copy, const Tree& given) {
  const Tree::json_pointer path{text_at(given, "path")};
  auto op = text_at(given, "op").empty() ? "replace" : text_at(given, "op");
  if (path.empty() || (op != "add" && op != "remove" && op != "replace"))
    throw std::invalid_argument{"it needs a path, and the op add, remove or replace"};
  const auto& parent = copy.at(path.parent_pointer());
  if (!parent.is_structured()) throw std::invalid_argument{"what holds that path is neither a map nor a list"};
  if (op == "replace" && parent.is_object()) op = "add";
  copy = copy.patch(Tree::array({{{"op", op}, {"path", path.to_string()}, {"value", part(given, "value")}}}));
}

}  // namespace

std::string fault_in_overrides(const Tree& federated) {
  std::set<std::string> members;
  for (const auto& entry : items_at(federated, "spec", "overrides")) {
    const auto member = text_at(entry, "clusterName");
    if (!members.insert(member).second) return cat("the overrides name the cluster ", in_quotes(member), " twice");
    std::set<std::string> paths;
    for (const auto& patch : items_at(entry, "clusterOverrides")) {
      const auto path = text_at(patch, "path");
      if (!paths.insert(path).second)
        return cat("the overrides of ", in_quotes(member), " have the path ", in_quotes(path), " twice");
      for (const auto* fixed : {"/kind", "/metadata/name", "/metadata/namespace", "/metadata/generateName"}) {
        if (path == fixed) return cat("no override may change ", fixed);
      }
    }
  }
  return {};
}

std::variant<Tree, CopyFailure> desired_copy(const TypeConfig& type, const Tree& federated, const std::string& member,
                                             const Tree* live) {
  if (auto fault = fault_in_overrides(federated); !fault.empty())
    return CopyFailure{"ApplyOverridesFailed", std::move(fault)};
  auto copy = part(federated, "spec", "template");
  const auto identify = [&] {
    copy["kind"] = type.target.kind;
    copy["metadata"]["name"] = name_in(federated);
    copy["metadata"].erase("namespace");
    if (type.target.namespaced) copy["metadata"]["namespace"] = namespace_in(federated);
  };
  const auto* status = "ComputeResourceFailed";
  try {
    identify();
    if (text_at(copy, "apiVersion").empty()) copy["apiVersion"] = type.target.api_version();
    for (const auto* field : {"annotations", "finalizers", "resourceVersion", "uid"}) copy["metadata"].erase(field);
    status = "FieldRetentionFailed";
    if (live) retain_fields(copy, type.target, federated, *live);
    status = "ApplyOverridesFailed";
    for (const auto& patch : overrides_for(federated, member)) apply_override(copy, patch);
    // An override of the whole metadata must not change the name or namespace, or drop the resourceVersion.
    identify();
    if (live) retain(copy["metadata"], part(*live, "metadata"), "resourceVersion");
    copy["metadata"]["labels"][std::string{managed_label}] = "true";
    return std::variant<Tree, CopyFailure>{std::in_place_index<0>, std::move(copy)};
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    return CopyFailure{status, std::string{cause.substr(cause.starts_with("[json") ? cause.find(' ') + 1 : 0)}};
  }
}

std::size_t desired_hash(const Tree& federated, const std::string& member) {
  auto text = cat(part(federated, "spec", "template").dump(), part(federated, "spec", "retainReplicas").dump(),
                  fault_in_overrides(federated));
  for (const auto& patch : overrides_for(federated, member)) text += patch.dump();
  return absl::Hash<std::string>{}(text);
}

std::string observed_version(const Tree& copy) {
  const auto& metadata = part(copy, "metadata");
  const auto generation = number_at(metadata, "generation").value_or(0);
  return cat(text_at(metadata, "uid"), "/",
             generation == 0 ? text_at(metadata, "resourceVersion") : cat("g", generation),
             part(metadata, "labels").dump());
}

}  // namespace troupe

#include "adapters/manifests/final_state.hpp"

#include <nlohmann/json.hpp>

#include "adapters/codec/encode_claim.hpp"
#include "adapters/codec/queue_codec.hpp"
#include "adapters/codec/quota_codec.hpp"
#include "adapters/manifests/json.hpp"
#include "adapters/manifests/storage_state.hpp"

namespace troupe {
namespace {

/// Null if any key on the path is missing. Unlike operator[], it inserts nothing.
Json* find_at(Json& json, std::initializer_list<const char*> keys) {
  auto* at = &json;
  for (const auto* key : keys) {
    if (!at->is_object() || !at->contains(key) || (*at)[key].is_null()) return nullptr;
    at = &(*at)[key];
  }
  return at;
}

void write_missing(Json& parent, std::initializer_list<const char*> keys, const ResourceList& list) {
  if (list.empty()) return;
  auto* target = &parent;
  for (const auto* key : keys) target = &(*target)[key];
  for (const auto& [name, quantity] : list) {
    if (!target->contains(name)) (*target)[name] = quantity.text();
  }
}

void write_resources(Json& owner, const ResourceRequirements& resources) {
  write_missing(owner, {"resources", "limits"}, resources.limits);
  write_missing(owner, {"resources", "requests"}, resources.requests);
}

void write_containers(Json& spec, const char* key, const std::vector<Container>& containers) {
  for (std::size_t i = 0; i < containers.size(); ++i) {
    auto& container = spec[key][i];
    write_resources(container, containers[i].resources);
    for (std::size_t j = 0; j < containers[i].ports.size(); ++j) {
      if (const auto port = containers[i].ports[j].host.port; port != 0) container["ports"][j]["hostPort"] = port;
    }
  }
}

Json encode(const Toleration& toleration) {
  constexpr std::array effects{"", "NoSchedule", "PreferNoSchedule", "NoExecute"};
  Json json{{"key", toleration.key}, {"operator", toleration.any_value ? "Exists" : "Equal"}};
  if (toleration.comparison != 0) json["operator"] = toleration.comparison > 0 ? "Gt" : "Lt";
  if (!toleration.value.empty()) json["value"] = toleration.value;
  if (toleration.effect != TaintEffect::any) json["effect"] = effects.at(static_cast<std::size_t>(toleration.effect));
  return json;
}

/// Admission only appends requirements.
void write_narrowed(Json& owner, const std::optional<Selector>& selector) {
  auto* json = find_at(owner, {"labelSelector"});
  if (!selector || !json) return;
  const auto written = json->value("matchLabels", Json{}).size() + json->value("matchExpressions", Json{}).size();
  for (auto i = written; i < selector->requirements.size(); ++i)
    (*json)["matchExpressions"].push_back(encode_requirement(selector->requirements[i]));
}

void write_affinity(Json& spec, const char* key, const PodAffinity& affinity) {
  for (std::size_t i = 0; i < affinity.required.size(); ++i) {
    write_narrowed(spec["affinity"][key]["requiredDuringSchedulingIgnoredDuringExecution"][i],
                   affinity.required[i].selector);
  }
  for (std::size_t i = 0; i < affinity.preferred.size(); ++i) {
    write_narrowed(spec["affinity"][key]["preferredDuringSchedulingIgnoredDuringExecution"][i]["podAffinityTerm"],
                   affinity.preferred[i].selector);
  }
}

void write_defaults(Json& spec, const PodSpec& admitted) {
  const auto& constraints = admitted.constraints;
  spec["schedulerName"] = admitted.scheduler_name;
  spec["priority"] = admitted.priority.value_or(0);
  spec["preemptionPolicy"] = admitted.preemption_policy;
  write_containers(spec, "containers", admitted.containers);
  write_containers(spec, "initContainers", admitted.init_containers);
  write_resources(spec, admitted.pod_resources);
  write_missing(spec, {"overhead"}, admitted.overhead);
  for (const auto& [key, value] : constraints.node_selector) spec["nodeSelector"][key] = value;
  for (auto i = spec["tolerations"].size(); i < constraints.tolerations.size(); ++i)
    spec["tolerations"].push_back(encode(constraints.tolerations[i]));
  write_affinity(spec, "podAffinity", constraints.pod_affinity);
  write_affinity(spec, "podAntiAffinity", constraints.pod_anti_affinity);
  for (std::size_t i = 0; i < constraints.spread.size(); ++i)
    write_narrowed(spec["topologySpreadConstraints"][i], constraints.spread[i].selector);
}

Json pod_from_template(const Scenario::Item& item, const Pod& pod) {
  Json json{{"apiVersion", "v1"}, {"kind", "Pod"}};
  json.update(Json::parse(item.workload->template_json));
  for (const auto& [key, value] : *pod.labels) json["metadata"]["labels"][key] = value;

  auto& spec = json["spec"];
  if (const auto& target = item.vacancy->target; !target.empty()) {
    const Json term{{"matchFields", Json::array({encode_requirement({"metadata.name", Operator::in, {target}})})}};
    spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"] =
        Json::array({term});
  }
  for (const auto& [claim, claim_template] : item.workload->claim_templates) {
    spec["volumes"].push_back({{"name", claim}, {"persistentVolumeClaim", {{"claimName", cat(claim, "-", pod.name)}}}});
  }
  return json;
}

void write_outcome(Json& json, const Pod& pod) {
  if (auto* gates = find_at(json, {"spec", "schedulingGates"}); gates && !pod.gated && !pod.has_queue_gate)
    json["spec"].erase("schedulingGates");
  if (pod.node.empty() && pod.unscheduled->empty()) return;
  Json condition{{"type", "PodScheduled"}, {"status", pod.node.empty() ? "False" : "True"}};
  if (pod.node.empty()) {
    json["spec"].erase("nodeName");
    condition.update({{"reason", pod.unscheduled->reason}, {"message", pod.unscheduled->message}});
  } else {
    json["spec"]["nodeName"] = pod.node;
    if (pod.bound != WallTime::max()) condition["lastTransitionTime"] = format_time(pod.bound);
  }
  if (!pod.nominated_node->empty()) {
    json["status"]["nominatedNodeName"] = *pod.nominated_node;
  } else if (auto* status = find_at(json, {"status"}); status && status->is_object()) {
    status->erase("nominatedNodeName");
  }
  auto& conditions = json["status"]["conditions"];
  const auto old = std::ranges::find_if(
      conditions, [](const Json& each) { return each.is_object() && each.value("type", Json{}) == "PodScheduled"; });
  if (old == conditions.end()) {
    conditions.push_back(std::move(condition));
  } else {
    *old = std::move(condition);
  }
}

}  // namespace

Json final_state(Scenario& scenario, const Scenario::Item& item, const Object* current) {
  const auto& manifest = *item.manifest;
  Json json{{"apiVersion", manifest.api_version}, {"kind", manifest.kind}};
  json.update(Json::parse(manifest.json));
  json["apiVersion"] = manifest.api_version;
  json["kind"] = manifest.kind;
  if (!manifest.name.empty()) json["metadata"]["name"] = manifest.name;
  if (current && item.object != *current) write_storage_state(json, *current);
  const auto* queue = current ? as<Queue>(*current) : nullptr;
  if (queue || (current && as<PodGroup>(*current))) json["status"] = Json(encode_status(*current));
  const auto annotations = queue ? encode_annotations(*as<Queue>(*item.object), *queue) : nlohmann::json{};
  if (!annotations.empty()) json.merge_patch({{"metadata", {{"annotations", Json(annotations)}}}});
  if (current && (bit_of(kind_of(*current)) & quota_kinds) != 0)
    json.merge_patch(Json(quota_patch(*item.object, *current)));
  if (!current || kind_of(*current) != Kind::pod) return json;

  const auto& pod = *std::get<Shared<Pod>>(*current);
  if (item.workload) json = pod_from_template(item, pod);
  json["metadata"].update(
      {{"name", pod.name}, {"namespace", pod.ns}, {"uid", pod.uid}, {"creationTimestamp", format_time(pod.created)}});
  if (const auto spec = scenario.spec_of(item); spec.pod.uid.empty()) write_defaults(json["spec"], spec);
  if (item.object != *current) write_outcome(json, pod);
  return json;
}

}  // namespace troupe

#include "adapters/codec/encode_claim.hpp"

#include "adapters/codec/decode_claim.hpp"

namespace troupe {
namespace {

using nlohmann::ordered_json;

ordered_json encode_device_amounts(const FlatMap<std::int64_t>& amounts) {
  auto json = ordered_json::object();
  for (const auto& [name, amount] : amounts) json[name] = Quantity::from_millis(amount).text();
  return json;
}

ordered_json encode_device_request(const DeviceRequest& request) {
  ordered_json json{{"deviceClassName", request.device_class},
                    {"allocationMode", request.takes_all ? "All" : "ExactCount"}};
  if (!request.takes_all) json["count"] = request.count;
  for (const auto& expression : request.selectors) json["selectors"].push_back({{"cel", {{"expression", expression}}}});
  if (request.admin_access) json["adminAccess"] = true;
  if (!request.tolerations_json.empty()) json["tolerations"] = ordered_json::parse(request.tolerations_json);
  if (!request.capacity.empty()) json["capacity"]["requests"] = encode_device_amounts(request.capacity);
  return json;
}

ordered_json encode_device_config(const DeviceConfig& config) {
  ordered_json json;
  if (!config.requests.empty()) json["requests"] = config.requests;
  json["opaque"] = ordered_json::parse(config.opaque);
  return json;
}

ordered_json encode_claim_spec(const ClaimSpec& spec) {
  auto devices = ordered_json::object();
  for (const auto& entries : spec.requests) {
    const auto slash = entries.front().name.find('/');
    ordered_json request{{"name", entries.front().name.substr(0, slash)}};
    for (const auto& entry : entries) {
      auto json = encode_device_request(entry);
      if (slash == std::string::npos) {
        request["exactly"] = std::move(json);
      } else {
        json["name"] = entry.name.substr(slash + 1);
        request["firstAvailable"].push_back(std::move(json));
      }
    }
    devices["requests"].push_back(std::move(request));
  }
  for (const auto& constraint : spec.constraints) {
    auto& json = devices["constraints"].emplace_back();
    if (!constraint.requests.empty()) json["requests"] = constraint.requests;
    json[constraint.is_distinct ? "distinctAttribute" : "matchAttribute"] = constraint.attribute;
  }
  for (const auto& config : spec.config) devices["config"].push_back(encode_device_config(config));
  return {{"devices", std::move(devices)}};
}

ordered_json encode_node_term(const NodeTerm& term) {
  auto json = ordered_json::object();
  for (const auto& each : term.on_labels) json["matchExpressions"].push_back(encode_requirement(each));
  for (const auto& each : term.on_name) json["matchFields"].push_back(encode_requirement(each));
  return json;
}

}  // namespace

ordered_json encode_requirement(const Requirement& requirement) {
  return {{"key", requirement.key}, {"operator", name_of(requirement.op)}, {"values", requirement.values}};
}

ordered_json encode_claim(const ResourceClaim& claim, const std::string& owner) {
  ordered_json metadata{{"name", claim.name}, {"namespace", claim.ns}};
  if (!claim.uid.empty()) metadata["uid"] = claim.uid;
  if (claim.is_extended) {
    metadata["generateName"] = cat(truncated(owner, 200), "-extended-resources-");
    metadata["annotations"][std::string{extended_claim_annotation}] = "true";
  }
  metadata["ownerReferences"].push_back(
      {{"apiVersion", "v1"}, {"kind", "Pod"}, {"name", owner}, {"uid", claim.owner_uid}, {"controller", true}});
  if (claim.is_protected) metadata["finalizers"].push_back(claim_finalizer);
  return {{"apiVersion", "resource.k8s.io/v1"},
          {"kind", "ResourceClaim"},
          {"metadata", std::move(metadata)},
          {"spec", encode_claim_spec(*claim.spec)}};
}

ordered_json encode_result(const DeviceResult& result) {
  ordered_json json{
      {"request", result.request}, {"driver", result.driver}, {"pool", result.pool}, {"device", result.device}};
  if (result.admin_access) json["adminAccess"] = true;
  if (!result.share_id.empty()) json["shareID"] = result.share_id;
  if (!result.consumed.empty()) json["consumedCapacity"] = encode_device_amounts(result.consumed);
  if (!result.binding_conditions.empty()) json["bindingConditions"] = result.binding_conditions;
  if (!result.failure_conditions.empty()) json["bindingFailureConditions"] = result.failure_conditions;
  return json;
}

ordered_json encode_allocation(const Allocation& allocation, const ClaimSpec& spec, WallTime now) {
  auto devices = ordered_json::object();
  bool has_conditions = false;
  for (const auto& result : allocation.results) {
    auto& json = devices["results"].emplace_back(encode_result(result));
    if (const auto* request = spec.find(result.request); request && !request->tolerations_json.empty())
      json["tolerations"] = ordered_json::parse(request->tolerations_json);
    has_conditions |= !result.binding_conditions.empty();
  }
  for (const auto& config : allocation.config)
    devices["config"].emplace_back(encode_device_config(config))["source"] =
        config.is_from_class ? "FromClass" : "FromClaim";
  ordered_json json{{"devices", std::move(devices)}};
  const auto& [node, terms] = allocation.reach;
  const auto of_node = [&] { return std::vector{NodeTerm{.on_name = {{"metadata.name", Operator::in, {node}}}}}; };
  for (const auto& term : node.empty() ? terms.value_or(std::vector<NodeTerm>{}) : of_node())
    json["nodeSelector"]["nodeSelectorTerms"].push_back(encode_node_term(term));
  if (has_conditions) json["allocationTimestamp"] = format_time(std::chrono::floor<std::chrono::seconds>(now));
  return json;
}

ordered_json encode_consumer(const ClaimConsumer& pod) {
  return {{"resource", "pods"}, {"name", pod.name}, {"uid", pod.uid}};
}

ordered_json encode_extended_status(const Pod& pod, const ResourceClaim& claim) {
  ordered_json json{{"resourceClaimName", claim.name}, {"requestMappings", ordered_json::array()}};
  for (const auto& each : pod.devices->extended) {
    if (claim.spec->find(each.request))
      json["requestMappings"].push_back(
          {{"containerName", each.container}, {"resourceName", each.resource}, {"requestName", each.request}});
  }
  return json;
}

}  // namespace troupe

#include "adapters/manifests/claim_state.hpp"

#include "adapters/codec/decode_claim.hpp"
#include "adapters/codec/encode_claim.hpp"

namespace troupe {
namespace {

Json encode_device_status(const DeviceStatus& status, WallTime now) {
  Json json{{"driver", status.driver}, {"pool", status.pool}, {"device", status.device}};
  if (!status.share_id.empty()) json["shareID"] = status.share_id;
  for (const auto& type : status.conditions)
    json["conditions"].push_back(
        {{"type", type}, {"status", "True"}, {"reason", "Simulated"}, {"lastTransitionTime", format_time(now)}});
  return json;
}

void write_claim_metadata(Json& metadata, const ResourceClaim& claim) {
  auto finalizers = metadata.value("finalizers", Json{});
  if (claim.is_protected && std::ranges::count(finalizers, Json(claim_finalizer)) == 0)
    metadata["finalizers"].push_back(claim_finalizer);
  if (!metadata.contains("ownerReferences") || claim.owner_uid.empty()) return;
  for (auto& owner : metadata["ownerReferences"]) {
    if (owner.is_object() && owner.value("controller", Json{}) == true) owner["uid"] = claim.owner_uid;
  }
}

}  // namespace

void write_claim_state(Json& json, const ResourceClaim* given, const ResourceClaim& current, WallTime now) {
  write_claim_metadata(json["metadata"], current);
  if (!current.allocation) {
    json.erase("status");
    return;
  }
  auto& status = json["status"];
  if (!given || given->allocation != current.allocation) {
    status = {{"allocation", encode_allocation(**current.allocation, *current.spec, now)}};
    for (const auto& each : current.statuses) status["devices"].push_back(encode_device_status(each, now));
  }
  auto consumers = Json::array();
  for (const auto& each : status.value("reservedFor", Json{})) {
    const bool is_pod = each.is_object() && each.value("resource", Json{}) == "pods";
    if (!is_pod) consumers.push_back(each);
  }
  for (const auto& each : current.reserved_for) {
    if (each.is_pod) consumers.push_back(encode_consumer(each));
  }
  status["reservedFor"] = std::move(consumers);
}

void write_claim_names(Json& json, const Pod& pod, std::span<const ResourceClaim* const> claims) {
  for (const auto& use : pod.devices->claims) {
    if (use.claim_template.empty() || use.claim.empty()) continue;
    auto& statuses = json["status"]["resourceClaimStatuses"];
    const auto known = std::ranges::find_if(
        statuses, [&](const Json& each) { return each.is_object() && each.value("name", Json{}) == use.name; });
    (known == statuses.end() ? statuses.emplace_back() : *known) = {{"name", use.name},
                                                                    {"resourceClaimName", use.claim}};
  }
  if (!claims.empty() && claims.back()->is_extended)
    json["status"]["extendedResourceClaimStatus"] = encode_extended_status(pod, *claims.back());
}

}  // namespace troupe

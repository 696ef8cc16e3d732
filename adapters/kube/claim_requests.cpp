#include "adapters/kube/claim_requests.hpp"

#include "adapters/codec/decode_claim.hpp"
#include "adapters/codec/encode_claim.hpp"
#include "adapters/kube/protobuf.hpp"

namespace troupe {
namespace {

std::string claim_path(const ResourceClaim& claim) { return object_path(Kind::resource_claim, claim.ns, claim.name); }

/// As a strategic merge patch, which leaves alone the consumers that are not pods.
nlohmann::ordered_json claim_status_patch(const ResourceClaim& from, const std::optional<ResourceClaim>& to,
                                          WallTime now) {
  if (!to || !to->allocation) return {{"allocation", nullptr}, {"reservedFor", nullptr}, {"devices", nullptr}};
  nlohmann::ordered_json status;
  if (!from.allocation) status["allocation"] = encode_allocation(**to->allocation, *from.spec, now);
  auto& consumers = status["reservedFor"];
  // Those that stay are named too, or the new ones would be put before them.
  for (const auto& each : to->reserved_for)
    consumers.push_back(from.is_reserved_for(each.uid) ? nlohmann::ordered_json{{"uid", each.uid}}
                                                       : encode_consumer(each));
  for (const auto& each : from.reserved_for) {
    if (!to->is_reserved_for(each.uid)) consumers.push_back({{"uid", each.uid}, {"$patch", "delete"}});
  }
  return status;
}

}  // namespace

ClaimStep ClaimChange::next_step() const {
  if (!from) return to ? ClaimStep::create : ClaimStep::none;
  if (!to) {
    if (from->allocation) return ClaimStep::write_status;
    if (from->is_protected) return ClaimStep::unprotect;
    return from->terminating ? ClaimStep::none : ClaimStep::remove;
  }
  if (to->is_protected && !from->is_protected) return ClaimStep::protect;
  const bool is_same =
      to->allocation.has_value() == from->allocation.has_value() && to->reserved_for == from->reserved_for;
  return is_same ? ClaimStep::none : ClaimStep::write_status;
}

HttpRequest ClaimChange::next_request(const std::string& owner, WallTime now) const {
  const auto step = next_step();
  if (step == ClaimStep::create) {
    const auto& info = info_of(Kind::resource_claim);
    return {.method = "POST",
            .path = collection_path(info.api_version, info.plural, to.value().ns),
            .body = to_ordered_body(encode_claim(to.value(), owner))};
  }
  if (step == ClaimStep::remove) {
    const nlohmann::json options{
        {"apiVersion", "v1"}, {"kind", "DeleteOptions"}, {"preconditions", {{"resourceVersion", version}}}};
    return {.method = "DELETE", .path = claim_path(*from), .body = to_body(options)};
  }
  nlohmann::ordered_json patch{{"metadata", {{"resourceVersion", version}}}};
  if (step == ClaimStep::write_status) {
    patch["status"] = claim_status_patch(*from, to, now);
  } else {
    patch["metadata"][step == ClaimStep::protect ? "finalizers" : "$deleteFromPrimitiveList/finalizers"].push_back(
        claim_finalizer);
  }
  return {.method = "PATCH",
          .path = claim_path(*from) + (step == ClaimStep::write_status ? "/status" : ""),
          .body = to_ordered_body(patch),
          .content_type = strategic_merge_patch};
}

bool ClaimChange::can_append() const {
  const auto step = next_step();
  return step == ClaimStep::protect || (step == ClaimStep::write_status && from->allocation && to &&
                                        to->reserved_for.size() > from->reserved_for.size());
}

HttpRequest ClaimChange::protobuf_read() const { return {.path = claim_path(*from), .accept = protobuf::media_type}; }

std::optional<HttpRequest> ClaimChange::protobuf_write(std::string_view envelope) const {
  using protobuf::field;
  // The numbers are those of ResourceClaim, ObjectMeta, ResourceClaimStatus and ResourceClaimConsumerReference.
  const bool protects = next_step() == ClaimStep::protect;
  auto more = field(1, field(6, version) + (protects ? field(14, claim_finalizer) : ""));
  for (const auto& each : to.value().reserved_for) {
    if (!protects && !from->is_reserved_for(each.uid))
      more += field(3, field(2, cat(field(3, "pods"), field(4, each.name), field(5, each.uid))));
  }
  auto body = protobuf::appended_to_object(envelope, more);
  if (!body) return std::nullopt;
  return HttpRequest{.method = "PUT",
                     .path = claim_path(*from) + (protects ? "" : "/status"),
                     .body = std::move(*body),
                     .content_type = protobuf::media_type};
}

HttpRequest name_claim_request(const Pod& pod, const std::string& version, const ResourceClaim& claim) {
  return {.method = "PATCH",
          .path = pod_path(pod) + "/status",
          .body = to_ordered_body({{"metadata", {{"resourceVersion", version}}},
                                   {"status", {{"extendedResourceClaimStatus", encode_extended_status(pod, claim)}}}}),
          .content_type = merge_patch};
}

}  // namespace troupe

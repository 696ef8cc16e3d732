#include "tests/faults/device_users.hpp"

#include "tests/support/builders.hpp"

namespace troupe::test {
namespace {

constexpr int shared_claims = 2;

Json claim_for(const std::string& name, std::string_view device_class, std::string_view count) {
  return from_yaml(cat("kind: ResourceClaim, metadata: {name: ", name,
                       "}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: ", device_class,
                       ", count: ", count, "}}]}}"));
}

Json slice_for(const std::string& pool, std::string_view driver, std::string_view reach, int devices) {
  auto slice = from_yaml(cat("metadata: {name: ", pool, "}, spec: {driver: ", driver, ", ", reach,
                             ", pool: {name: ", pool, ", resourceSliceCount: 1}}"));
  for (int i = 0; i < devices; ++i) slice["spec"]["devices"].push_back({{"name", cat("d", i)}});
  return slice;
}

}  // namespace

DeviceUsers::DeviceUsers(ApiServer& server, SeededRandom& dice) : server_{server}, dice_{dice} {
  for (const std::string name : {"gpu", "link"}) {
    auto device_class =
        from_yaml(cat("metadata: {name: ", name, R"(}, spec: {selectors: [{cel: {expression: "device.driver == ')",
                      name, R"('"}}]})"));
    if (name == "gpu") device_class["spec"]["extendedResourceName"] = extended_gpu;
    server_.create(Kind::device_class, device_class);
  }
  server_.create(Kind::resource_slice, slice_for("fabric", "link", "allNodes: true", shared_claims));
  for (int i = 1; i <= shared_claims; ++i) server_.create(Kind::resource_claim, claim_for(cat("link", i), "link", "1"));
}

void DeviceUsers::publish(const std::string& node, int gpus) {
  server_.create(Kind::resource_slice, slice_for(node, "gpu", "nodeName: " + node, gpus));
}

void DeviceUsers::add_requests(Json& pod) {
  const auto count = cat(dice_.between(1, 2));
  auto& spec = pod["spec"];
  if (dice_.percent(35)) {
    // A template's name is the number of GPUs that it asks for.
    spec["resourceClaims"].push_back({{"name", "gpu"}, {"resourceClaimTemplateName", count}});
  } else if (dice_.percent(30)) {
    for (const auto* list : {"requests", "limits"})
      spec["containers"][0]["resources"][list][std::string{extended_gpu}] = count;
  }
  if (dice_.percent(20))
    spec["resourceClaims"].push_back(
        {{"name", "link"}, {"resourceClaimName", cat("link", dice_.between(1, shared_claims))}});
}

void DeviceUsers::tend() {
  for (const auto& [name, pod] : server_.all(Kind::pod)) {
    if (!text_at(pod, "/spec/resourceClaims/0/resourceClaimTemplateName").empty() &&
        !pod.contains("/status/resourceClaimStatuses"_json_pointer) && dice_.percent(80))
      make_claim(pod);
  }
  std::vector<Json> outdated;
  for (const auto& [name, claim] : server_.all(Kind::resource_claim)) {
    const auto all_exist = [&](const char* list) {
      return std::ranges::all_of(list_at(claim, list), [&](const Json& each) { return exists(each); });
    };
    if (!(all_exist("/status/reservedFor") && all_exist("/metadata/ownerReferences")) && dice_.percent(70))
      outdated.push_back(claim);
  }
  for (const auto& claim : outdated) free_claim(claim);
}

void DeviceUsers::make_claim(const Json& pod) {
  const auto uid = text_at(pod, "/metadata/uid");
  const auto name = cat(name_in(pod), "-", uid);
  auto claim = claim_for(name, "gpu", text_at(pod, "/spec/resourceClaims/0/resourceClaimTemplateName"));
  claim["metadata"]["ownerReferences"].push_back(
      {{"kind", "Pod"}, {"name", name_in(pod)}, {"uid", uid}, {"controller", true}});
  server_.create(Kind::resource_claim, claim);
  server_.patch(Kind::pod, name_in(pod),
                from_yaml(cat("status: {resourceClaimStatuses: [{name: gpu, resourceClaimName: ", name, "}]}")));
}

void DeviceUsers::free_claim(const Json& claim) {
  auto consumers = Json::array();
  std::ranges::copy_if(list_at(claim, "/status/reservedFor"), std::back_inserter(consumers),
                       [&](const Json& each) { return exists(each); });
  server_.patch(Kind::resource_claim, name_in(claim),
                consumers.empty() ? from_yaml("metadata: {finalizers: null}, status: null")
                                  : Json{{"status", {{"reservedFor", consumers}}}});
  if (claim["metadata"].contains("ownerReferences")) server_.remove(Kind::resource_claim, name_in(claim));
}

bool DeviceUsers::exists(const Json& reference) const {
  const auto pod = server_.all(Kind::pod).find(reference["name"]);
  return pod != server_.all(Kind::pod).end() && pod->second["metadata"]["uid"] == reference["uid"];
}

}  // namespace troupe::test

#include "adapters/codec/decoder.hpp"
#include "adapters/codec/encode_claim.hpp"
#include "adapters/codec/redaction.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

ResourceClaim claim_of(const nlohmann::json& json) { return *as<ResourceClaim>(decoded(Kind::resource_claim, json)); }

/// As a watch would have it.
Object salvaged(Kind kind, std::string_view yaml) {
  JsonParser parser;
  const auto object = parser.parse(from_yaml(cat("metadata: {name: x}, ", yaml)).dump()).value();
  Decoder decoder;
  try {
    decoder.decode(kind, object, ObjectName::of(object));
  } catch (const FieldError& error) {
    return decoder.salvage(kind, object, error);
  }
  throw std::logic_error{"it can be read"};
}

TEST_CASE("a claim and its allocation are read as they were written", "[adapters]") {
  auto claim = claim_of(from_yaml(R"(metadata: {name: c, namespace: default, uid: u}, spec: {devices: {
    requests: [{name: a, exactly: {deviceClassName: gpu, capacity: {requests: {memory: 1Gi, cores: 500m}},
                                   tolerations: [{key: k, operator: Exists, tolerationSeconds: 5}]}},
               {name: b, firstAvailable: [{name: all, deviceClassName: nic, allocationMode: All},
                                          {name: two, deviceClassName: nic, count: 2, selectors: [{cel: {expression: "true"}}]}]}],
    constraints: [{distinctAttribute: d.io/root, requests: [b]}],
    config: [{requests: [b/two], opaque: {driver: d, parameters: {x: null}}}]}})"));
  CHECK(claim.spec->unsupported.empty());
  CHECK(claim.spec->find("a")->count == 1);
  CHECK(claim.spec->find("a")->capacity.get("cores") == 500);
  CHECK(claim.spec->find("b/all")->takes_all);

  const auto reach = GENERATE(DeviceReach{}, DeviceReach{"n1"},
                              DeviceReach{.terms = std::vector{NodeTerm{{{"rack", Operator::in, {"a"}}}}}});
  const Allocation allocation{{{"a", "d", "p", "g0", false, "id", {{"cores", 500}}, {"up"}, {"down"}}}, reach};
  claim.allocation = allocation;
  claim.owner_uid = "p";
  nlohmann::json json = encode_claim(claim, "p");
  json["status"]["allocation"] = encode_allocation(allocation, *claim.spec, world_origin());
  CHECK(claim_of(json) == claim);
  CHECK(json["status"]["allocation"]["allocationTimestamp"] == "2025-01-01T00:00:00Z");
  CHECK(json["status"]["allocation"]["devices"]["results"][0]["tolerations"][0]["tolerationSeconds"] == 5);
}

TEST_CASE("a claim of a form that troupe does not know says so", "[adapters]") {
  const auto [devices, why] = GENERATE(table<std::string, std::string>(
      {{"requests: [{name: a}]", "`exactly`"},
       {"requests: [{name: a, exactly: {deviceClassName: g, allocationMode: Some}}]", "\"Some\""},
       {"requests: [{name: a, exactly: {deviceClassName: g, selectors: [{wasm: {}}]}}]", "`cel`"},
       {"requests: [{name: a, exactly: {deviceClassName: g, derivedAttributes: []}}]", "derivedAttributes"},
       {"constraints: [{nearAttribute: a/b}]", "`matchAttribute`"}}));
  CHECK_THAT(
      as<ResourceClaim>(object(Kind::resource_claim, "c", cat("spec: {devices: {", devices, "}}")))->spec->unsupported,
      Contains(why));
}

TEST_CASE("an unreadable claim holds its devices, and an unreadable class or slice offers none", "[adapters]") {
  const auto claim = salvaged(Kind::resource_claim, R"(spec: {devices: {requests: 3}}, status: {allocation: {devices: {
    results: [{driver: d, pool: p, device: a, shareID: s, consumedCapacity: {memory: lots}}, {driver: d, pool: p, device: b}]}}})");
  CHECK_THAT(as<ResourceClaim>(claim)->spec->unsupported, Contains("spec.devices.requests"));
  CHECK(as<ResourceClaim>(claim)->allocation.value()->results ==
        std::vector<DeviceResult>{{"", "d", "p", "a"}, {"", "d", "p", "b"}});

  CHECK_FALSE(as<DeviceClass>(salvaged(Kind::device_class, "spec: {selectors: 3}"))->unsupported.empty());
  const auto slice = salvaged(Kind::resource_slice,
                              "spec: {driver: d, allNodes: true, devices: [{name: a}, {name: a}], "
                              "pool: {name: p, generation: 4, resourceSliceCount: 1}}");
  CHECK(as<ResourceSlice>(slice)->generation == 4);
  CHECK(as<ResourceSlice>(slice)->devices.empty());
}

TEST_CASE("alike devices share a description, which a snapshot keeps whole", "[adapters]") {
  const std::string fields =
      "attributes: {state: {string: a}, x.io/options: {version: 1.2.3}, ids: {ints: [1]}}, "
      "capacity: {memory: {value: 1Gi}}, taints: [{key: a, effect: None}, {key: b, effect: NoExecute}]";
  const auto json =
      from_yaml(cat("metadata: {name: s}, spec: {driver: d, nodeName: n1, pool: {name: p, resourceSliceCount: 1}, ",
                    "devices: [{name: a, ", fields, "}, {name: b, ", fields, "}]}"));
  const auto slice = decoded(Kind::resource_slice, nlohmann::json::parse(redacted(json.dump())));
  const auto& devices = as<ResourceSlice>(slice)->devices;
  CHECK(devices[0].description.get() == devices[1].description.get());
  CHECK(devices[0].description->attributes ==
        FlatMap<DeviceAttribute>{{"d/state", std::string{"a"}}, {"x.io/options", SemanticVersion{"1.2.3"}}});
  CHECK(devices[0].list_attributes == std::vector<std::string>{"ids"});
  CHECK(devices[0].taints == std::vector<Taint>{{"b", "", TaintEffect::no_execute}});
  CHECK(devices[0].reach.node == "n1");
}

TEST_CASE("a pod names its claims and its part of a GPU", "[adapters]") {
  const auto made =
      pod("p")
          .spec(
              "resourceClaims: [{name: a, resourceClaimName: shared}, {name: b, resourceClaimTemplateName: t}, "
              "{name: c, resourceClaimTemplateName: t}, {name: d, resourceClaimTemplateName: t}]")
          .status("resourceClaimStatuses: [{name: b, resourceClaimName: p-b}, {name: c}]")
          .build();
  CHECK(made->devices->claims == std::vector<PodClaim>{{"a", "shared"}, {"b", "p-b", "t"}, {"d", "", "t"}});

  const auto annotated = [](std::string_view yaml) {
    return pod("p").metadata(cat("annotations: {", yaml, "}")).build();
  };
  CHECK(annotated("gpu-fraction: '0.25'")->devices->fraction.part == GpuFraction::whole / 4);
  CHECK(annotated("gpu-memory: '1024'")->devices->fraction.memory_bytes == 1 << 30);
  for (const auto* bad : {"gpu-fraction: '0'", "gpu-fraction: '1.5'", "gpu-fraction: nan", "gpu-fraction: '0,5'",
                          "gpu-memory: 8Gi", "gpu-memory: '1', gpu-fraction: '1'"}) {
    CAPTURE(bad);
    CHECK_THAT(annotated(bad)->constraints->hold.value_or(Hold{}).message, Contains("; write "));
  }
}

}  // namespace
}  // namespace troupe::test

#include "adapters/kube/protobuf.hpp"
#include "tests/support/kube_bench.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

constexpr std::string_view finalized = "finalizers: [resource.kubernetes.io/delete-protection]";
constexpr std::string_view claim_patch = "PATCH /apis/resource.k8s.io/v1/namespaces/default/resourceclaims/c";

nlohmann::json claim_at(int version, std::string_view metadata = "", std::string_view status = "") {
  return from_yaml(cat("kind: ResourceClaim, metadata: {name: c, namespace: default, uid: c, resourceVersion: '",
                       version, "', ", metadata,
                       "}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}, ", "status: {",
                       status, "}"));
}

std::string holding(std::string_view device, std::string_view consumers = "{resource: pods, name: p, uid: p}") {
  return cat("allocation: {devices: {results: [{request: r, driver: d, pool: n1, device: ", device,
             "}]}}, reservedFor: [", consumers, "]");
}

/// A server with the pods p and q and one claim, and with DeviceTaintRules in two versions.
struct Claiming : KubeBench {
  explicit Claiming(const nlohmann::json& claim = claim_at(7))
      : KubeBench{{.qps = -1}, {.queues = false, .quota = false}} {
    sync({at_version(pod("p"), 5), at_version(pod("q"), 6)});
    for (const auto end = now + 3s; now < end; pass(100ms)) {
      for (const auto& [id, request] : std::map{transport.open}) {
        if (!request.path.starts_with("/apis/resource.k8s.io/") || std::ranges::count(request.path, '/') != 3) continue;
        transport.reply(id, {.status = 200,
                             .body = request.path.ends_with("v1")
                                         ? R"({"resources": [{"name": "deviceclasses"}, {"name": "resourceslices"},
                                               {"name": "resourceclaims"}]})"
                                         : R"({"resources": [{"name": "devicetaintrules"}]})"});
      }
    }
    for (const auto* plural : {"deviceclasses", "resourceslices", "devicetaintrules"}) list(plural, {});
    list("resourceclaims", claim.is_null() ? std::vector<nlohmann::json>{} : std::vector{claim});
  }

  static ClaimWrite write_for(const std::string& name, ClaimWrite::Verb verb = ClaimWrite::Verb::allocate) {
    return {verb, pod(name).build(), std::get<Shared<ResourceClaim>>(decoded(Kind::resource_claim, claim_at(7))),
            Allocation{{{"r", "d", "n1", "g0"}}}};
  }

  void write(std::vector<ClaimWrite> writes) {
    client.write({.claims = std::move(writes)}, now);
    pass({});
  }

  void show(const nlohmann::json& claim, std::string_view type = "MODIFIED") {
    reply("/resourceclaims?watch",
          {.status = 200, .body = nlohmann::json{{"type", type}, {"object", claim}}.dump() + "\n", .partial = true});
  }

  /// The failure of each result, or `ok`.
  std::string results() {
    std::vector<std::string> texts;
    for (const auto& each : client.take_results().claims) texts.push_back(each.failure.empty() ? "ok" : each.failure);
    return join(texts, ", ");
  }
};

TEST_CASE("the newest version of DeviceTaintRules is followed", "[adapters]") {
  const Claiming kube;
  CHECK(kube.client.synced());
  CHECK(kube.is_open("v1beta2/devicetaintrules?watch"));
  CHECK_FALSE(kube.is_open("v1alpha3/devicetaintrules"));
}

TEST_CASE("a claim gets its finalizer, then its allocation and all its pods at once", "[adapters]") {
  Claiming kube;
  kube.write({Claiming::write_for("p"), Claiming::write_for("q", ClaimWrite::Verb::reserve)});
  CHECK(kube.body_of(claim_patch) == from_yaml(cat("metadata: {resourceVersion: '7', ", finalized, "}")));
  kube.reply(claim_patch, 200, claim_at(11, finalized));
  const auto both = holding("g0", "{resource: pods, name: p, uid: p}, {resource: pods, name: q, uid: q}");
  CHECK(kube.body_of("/c/status") == from_yaml(cat("metadata: {resourceVersion: '11'}, status: {", both, "}")));
  kube.reply("/c/status", 200, claim_at(12, finalized, both));
  kube.show(claim_at(11, finalized));
  CHECK(kube.results().empty());
  CHECK(kube.client.unsettled().claims.size() == 2);

  kube.show(claim_at(12, finalized, both));
  CHECK(kube.results() == "ok, ok");
  CHECK_FALSE(kube.is_open("PATCH"));

  kube.write({Claiming::write_for("p"), Claiming::write_for("q", ClaimWrite::Verb::release)});
  CHECK(kube.results() == "ok");
  CHECK(kube.body_of("/c/status")["status"] == from_yaml("reservedFor: [{uid: p}, {uid: q, $patch: delete}]"));
}

TEST_CASE("an allocation whose reply is lost has no result until its outcome is certain", "[adapters]") {
  Claiming kube{claim_at(7, finalized)};
  kube.write({Claiming::write_for("p")});
  kube.reply("/c/status", {.error = "timed out"});

  SECTION("it had landed") {
    kube.show(claim_at(11, finalized, holding("g0")));
    const auto results = kube.client.take_results().claims;
    REQUIRE(results.size() == 1);
    CHECK(results[0].failure.empty());
  }
  SECTION("someone else was first") {
    kube.show(claim_at(11, finalized, holding("g1", "")));
    CHECK_THAT(kube.results(), Contains("allocated by someone else"));
  }
  SECTION("the claim is deleted") {
    kube.show(claim_at(11), "DELETED");
    CHECK_THAT(kube.results(), Contains("is gone"));
  }
  SECTION("the claim changes otherwise") {
    kube.show(claim_at(11, cat(finalized, ", labels: {a: b}")));
    CHECK(kube.body_of("/c/status")["metadata"]["resourceVersion"] == "11");
    kube.reply("/c/status", 403);
    CHECK_THAT(kube.results(), Contains("HTTP 403"));
  }
  SECTION("its repeats are refused") {
    kube.keep_failing("/c/status", 403, 1min);
    CHECK(kube.results().empty());
    kube.keep_failing("/c/status", 403, 20s);
    CHECK_THAT(kube.results(), Contains("HTTP 403"));
  }
}

TEST_CASE("a finalizer that JSON cannot set is appended as protobuf", "[adapters]") {
  using protobuf::field;
  const auto envelope = [](const std::string& object) {
    return std::string{"k8s\0", 4} + field(1, "type") + field(2, object) + field(3, "");
  };
  const auto object = field(2, std::string(300, '&'));
  Claiming kube;
  kube.write({Claiming::write_for("p")});
  kube.reply(claim_patch, 422);
  kube.reply("GET /apis/resource.k8s.io/v1/namespaces/default/resourceclaims/c",
             {.status = 200, .body = envelope(object)});
  REQUIRE(kube.is_open("PUT"));
  CHECK(kube.transport.find("PUT")->body ==
        envelope(object + field(1, field(6, "7") + field(14, "resource.kubernetes.io/delete-protection"))));
  kube.reply("PUT", 200, claim_at(11, finalized));
  CHECK(kube.is_open("/c/status"));

  for (std::size_t size = 0; size < envelope(object).size() - 2; ++size)
    CHECK_FALSE(protobuf::appended_to_object(envelope(object).substr(0, size), "more"));
}

TEST_CASE("the claim for extended resources is created, named in its pod, and deleted again", "[adapters]") {
  const auto own = cat(finalized, ", ownerReferences: [{uid: p, controller: true}], ",
                       "annotations: {resource.kubernetes.io/extended-resource-claim: 'true'}");
  Claiming kube{nullptr};
  auto write = Claiming::write_for("p");
  write.pod = pod("p").requests("cpu: 1, example.com/gpu: 1").build();
  write.claim = ResourceClaim{.ns = "default",
                              .name = "c",
                              .owner_uid = "p",
                              .spec = ClaimSpec{{{{"container-0-request-1", "gpu"}}}},
                              .is_extended = true};
  kube.write({write});
  const auto created = kube.body_of("POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims");
  CHECK(created["metadata"]["generateName"] == "p-extended-resources-");
  CHECK(created["metadata"]["finalizers"].size() == 1);
  kube.reply("POST", 201, claim_at(11, own));
  kube.reply("/c/status", 200, claim_at(12, own, holding("g0")));
  const auto named = kube.body_of("/pods/p/status")["status"]["extendedResourceClaimStatus"];
  CHECK(named["resourceClaimName"] == "c");
  CHECK(named["requestMappings"][0]["requestName"] == "container-0-request-1");
  kube.reply("/pods/p/status", 200);
  CHECK(kube.results().empty());

  SECTION("the watch shows it") {
    kube.show(claim_at(12, own, holding("g0")), "ADDED");
    CHECK(kube.results() == "ok");
    write.verb = ClaimWrite::Verb::release;
    kube.write({write});
    kube.reply("/c/status", 200, claim_at(13, own));
    const auto bare = claim_at(14, own.substr(finalized.size() + 1));
    kube.reply(claim_patch, 200, bare);
    CHECK(kube.body_of("DELETE")["preconditions"]["resourceVersion"] == "14");
    kube.show(bare);
    kube.reply("DELETE", 200, bare);
    CHECK(kube.results().empty());
    kube.show(bare, "DELETED");
    CHECK(kube.results() == "ok");
  }
  SECTION("it goes with its pod before the watch has shown it") {
    kube.watch("DELETED", at_version(pod("p"), 13));
    kube.wait_for("/resourceclaims/c");
    kube.reply("/resourceclaims/c", 404, {{"reason", "NotFound"}});
    CHECK(kube.results() == "the pod is gone");
  }
}

}  // namespace
}  // namespace troupe::test

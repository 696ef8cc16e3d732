#include "core/federation/desired_copy.hpp"
#include "core/federation/type_syncer.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

const TypeConfig service_type{{"", "v1", "Service", "services"},
                              {"types.kubefed.io", "v1beta1", "FederatedService", "federatedservices"}};

Tree federated_service(std::string_view spec) {
  return from_yaml(cat("metadata: {namespace: shop, name: web, generation: 1}, spec: {", spec, "}"));
}

TEST_CASE("a copy is the template, then what its cluster owns, then the overrides and the label", "[core]") {
  const auto federated = federated_service(
      "template: {metadata: {annotations: {a: b}}, spec: {ports: [{port: 80}, {port: 81}]}}, "
      "overrides: [{clusterName: a, clusterOverrides: [{path: /spec/type, value: NodePort}]}]");
  const auto live = from_yaml(
      "metadata: {resourceVersion: '7', annotations: {c: d}}, spec: {clusterIP: 10.0.0.1, ports: [{port: 80, protocol: "
      "TCP, nodePort: 30000}]}");
  CHECK(std::get<Tree>(desired_copy(service_type, federated, "a", &live)) ==
        from_yaml("apiVersion: v1, kind: Service, metadata: {namespace: shop, name: web, resourceVersion: '7', "
                  "annotations: {c: d}, "
                  "labels: {kubefed.io/managed: 'true'}}, spec: {type: NodePort, clusterIP: 10.0.0.1, ports: [{port: "
                  "80, nodePort: 30000}, {port: 81}]}"));
  for (const auto* patch : {"{path: /metadata/name, value: x}", "{path: /a/b, value: 1}", "{op: move, path: /a}",
                            "{path: a}", "{path: /a}, {path: /a}"}) {
    INFO(patch);
    const auto faulty = federated_service(cat("overrides: [{clusterName: a, clusterOverrides: [", patch, "]}]"));
    CHECK(std::get<CopyFailure>(desired_copy(service_type, faulty, "a", nullptr)).status == "ApplyOverridesFailed");
  }
}

/// One federated Service, and the member a, whose server holds at most its copy.
struct OneMember {
  OneMember() { roster.outposts["a"].copies.apply({.list = std::vector<Document>{}}); }

  /// Goes on until nothing more is due, and returns the methods of the requests.
  std::string settle(bool is_undecided = false) {
    std::vector<std::string> methods;
    for (;;) {
      course = roster.advance({"shop/web", federated.is_null() ? nullptr : &federated, &space, "", is_undecided},
                              members, now, world_origin());
      if (course.status) federated["status"] = *course.status;
      if (course.requests.empty()) return join(methods, " ");
      const auto& request = course.requests.front().second;
      methods.emplace_back(request.call.method);
      const auto reply = answer(request.call);
      roster.outposts["a"].copies.apply(
          {.list = is_managed(held) ? std::vector<Document>{held} : std::vector<Document>{}});
      roster.outposts["a"].sites["shop/web"].settle(request.act, reply, now);
    }
  }

  ApiReply answer(const ApiCall& call) {
    if (is_failing) return {.status = 500, .error = "broken"};
    if (call.method == "POST" && !held.is_null()) return {.status = 409};
    if (call.method == "GET") return {held.is_null() ? 404 : 200, held};
    if (call.method == "DELETE") {
      held = nullptr;
      return {.status = 200};
    }
    call.method == "PATCH" ? held.merge_patch(*call.body) : void(held = *call.body);
    held["metadata"]["resourceVersion"] = cat(++version);
    return {200, held};
  }

  std::string status() const { return text_at(federated["status"]["clusters"][0], "status"); }

  Tree federated = federated_service("placement: {clusterSelector: {}}");
  Tree space = federated_service("placement: {clusterSelector: {}}");
  std::vector<MemberState> members{{.name = "a", .is_known = true, .is_ready = true}};
  TypeSyncer roster{service_type};
  TypeSyncer::SyncResult course;
  Tree held;
  int version = 0;
  bool is_failing = false;
  Instant now;
};

TEST_CASE("a copy is written only when it or its recipe has changed, and goes with its placement", "[core]") {
  OneMember one;
  CHECK(one.settle(true).empty());
  CHECK(one.settle() == "POST");
  CHECK(one.federated["status"]["conditions"][0]["status"] == "True");
  CHECK(one.settle().empty());
  CHECK_FALSE(one.course.status.has_value());
  one.federated["spec"]["template"] = from_yaml("spec: {type: NodePort}");
  CHECK(one.settle() == "PUT");
  one.federated["spec"]["placement"] = from_yaml("clusters: []");
  CHECK(one.settle(true).empty());
  CHECK(one.settle() == "DELETE");
}

TEST_CASE("an object that troupe does not manage is neither adopted nor deleted", "[core]") {
  OneMember one;
  const auto stranger = one.held = from_yaml("metadata: {namespace: shop, name: web}");
  CHECK(one.settle() == "POST GET");
  CHECK(one.status() == "AlreadyExists");
  one.federated["metadata"]["deletionTimestamp"] = "now";
  one.settle();
  CHECK(one.course.is_released);
  CHECK(one.held == stranger);
}

TEST_CASE("a failed write is tried again after 5 s, then 10 s", "[core]") {
  OneMember one;
  one.is_failing = true;
  for (const Duration pause : {5s, 10s}) {
    CHECK(one.settle() == "POST");
    CHECK(one.status() == "CreationFailed");
    CHECK(one.course.next == one.now + pause);
    one.now += pause;
  }
}

TEST_CASE("deletion waits for a member that is not ready, and orphans keep their copies", "[core]") {
  OneMember one;
  one.settle();
  one.federated["metadata"]["deletionTimestamp"] = "now";
  SECTION("deleted") {
    one.members.front().is_ready = false;
    CHECK(one.settle().empty());
    CHECK_FALSE(one.course.is_released);
    one.members.front().is_ready = true;
    CHECK(one.settle() == "DELETE GET");
    CHECK(one.course.is_released);
  }
  SECTION("orphaned") {
    one.federated["metadata"]["annotations"]["kubefed.io/orphan"] = "true";
    CHECK(one.settle() == "PATCH");
    CHECK(one.course.is_released);
    CHECK_FALSE(is_managed(one.held));
  }
  SECTION("already gone") {
    one.federated = nullptr;
    CHECK(one.settle() == "PATCH");
  }
}

}  // namespace

}  // namespace troupe::test

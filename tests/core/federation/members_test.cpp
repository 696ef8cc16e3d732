#include "core/federation/members.hpp"

#include "core/federation/type_config.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("a ready member is given up after three failed probes in a row, also after a restart", "[core]") {
  auto member = from_yaml("metadata: {name: a}");
  MemberHealth fresh{member};
  CHECK_FALSE(fresh.state_of(member).is_known);
  member["status"] = fresh.note({}, world_origin());

  MemberHealth health{member};
  const Probe failure{Probe::Outcome::unreachable, "refused"};
  for (const auto& probe : {failure, failure, Probe{}, failure, failure}) {
    const auto condition = health.note(probe, world_origin() + 1h)["conditions"][0];
    CHECK(health.state_of(member).is_ready);
    CHECK(condition["lastTransitionTime"] == format_time(world_origin()));
    CHECK(condition["lastProbeTime"] == format_time(world_origin() + 1h));
  }
  CHECK(health.note(failure, world_origin())["conditions"][0]["message"] == "cluster is not reachable: refused");
  CHECK_FALSE(health.state_of(member).is_ready);
  health.note({}, world_origin());
  CHECK(health.state_of(member).is_ready);
}

TEST_CASE("a member's access needs a token that can go in a header, and no error shows it", "[core]") {
  const auto member = from_yaml("spec: {apiEndpoint: a, secretRef: {name: s}, disabledTLSValidations: [SubjectName]}");
  const auto good = from_yaml("data: {token: c2VjcmV0Cg==}");
  const auto split = from_yaml("data: {token: c2VjcmV0CmI=}");
  CHECK(MemberAccess::of(member, &good) == MemberAccess{.endpoint = "a", .token = "secret", .skips_name = true});
  CHECK_THROWS_WITH(MemberAccess::of(member, nullptr), Contains("no Secret"));
  CHECK_THROWS_WITH(MemberAccess::of(member, &split), Contains("no usable token") && !Contains("secret"));
}

TEST_CASE("a list of members goes before a selector, and no placement means none", "[core]") {
  const std::vector<MemberState> members{{"a", labels_in(from_yaml("tier: gpu"))}, {"b"}};
  const auto placed = [&](std::string_view placement) {
    return join(placement_of(from_yaml(cat("spec: {placement: {", placement, "}}")), members)
                    .value_or(std::set<std::string>{"invalid"}),
                " ");
  };
  CHECK(placed("").empty());
  CHECK(placed("clusterSelector: {}") == "a b");
  CHECK(placed("clusters: [], clusterSelector: {}").empty());
  CHECK(placed("clusters: [{name: b}, {name: unknown}]") == "b");
  CHECK(placed("clusterSelector: {matchExpressions: [{key: tier, operator: Exists}]}") == "a");
  CHECK(placed("clusterSelector: {matchExpressions: [{key: tier, operator: Near}]}") == "invalid");
}

TEST_CASE("a type config gets its defaults, and must be named after its target", "[core]") {
  const auto config = [](std::string_view name, std::string_view kind, std::string_view target = "") {
    return TypeConfig::of(from_yaml(cat("metadata: {name: ", name, "}, spec: {federatedType: {kind: Federated", kind,
                                        "}, targetType: {version: v1, kind: ", kind, ", ", target, "}}")));
  };
  CHECK(config("ingresses.networking.k8s.io", "Ingress").target ==
        ApiType{"networking.k8s.io", "v1", "Ingress", "ingresses"});
  CHECK(config("ingresses.networking.k8s.io", "Ingress").federated.plural == "federatedingresses");
  CHECK(config("policies", "Policy").federated.plural == "federatedpolicies");
  CHECK_THROWS_WITH(config("deployments.apps", "Job", "pluralName: jobs"), Contains("jobs.apps"));
}

}  // namespace

}  // namespace troupe::test

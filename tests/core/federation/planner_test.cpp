#include "core/federation/planner.hpp"

#include <numeric>
#include <random>

#include "core/federation/replicas.hpp"
#include "core/model/errors.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

using Counts = std::map<std::string, std::int64_t>;

Preference preference(std::string_view spec) {
  return preference_in(from_yaml(cat("metadata: {name: web}, spec: {targetKind: FederatedDeployment, ", spec, "}")));
}

TEST_CASE("replicas are split by weight, within limits, and stay where they run", "[core]") {
  struct Row {
    std::string rule;
    std::string spec;
    std::vector<MemberReplicas> contenders;
    Counts replicas;
    Counts overflow;
  };
  const std::string weighted = "totalReplicas: 90, clusters: {a: {weight: 2}, b: {weight: 1}}";
  for_rows<Row>({{"by weight", weighted, {{"a"}, {"b"}}, {{"a", 60}, {"b", 30}}},
                 {"none without an entry", weighted, {{"a"}, {"c"}}, {{"a", 90}, {"c", 0}}},
                 {"what runs stays", weighted, {{"a"}, {"b", 90}}, {{"a", 0}, {"b", 90}}},
                 {"unless it may move", weighted + ", rebalance: true", {{"a"}, {"b", 90}}, {{"a", 60}, {"b", 30}}},
                 {"a surplus waits for room",
                  weighted + ", rebalance: true",
                  {{"a", 0, 10}, {"b"}},
                  {{"a", 10}, {"b", 80}},
                  {{"a", 50}}},
                 {"a max of 0 is a limit",
                  "totalReplicas: 5, clusters: {'*': {weight: 1}, a: {weight: 9, maxReplicas: 0}}",
                  {{"a"}, {"b"}},
                  {{"a", 0}, {"b", 5}}},
                 {"minimums need no weight",
                  "totalReplicas: 5, clusters: {'*': {minReplicas: 2}}",
                  {{"a"}, {"b"}},
                  {{"a", 2}, {"b", 2}}},
                 {"huge weights do not overflow",
                  "totalReplicas: 2000000000, clusters: {'*': {weight: 9000000000000000000}}",
                  {{"a"}, {"b"}},
                  {{"a", 1'000'000'000}, {"b", 1'000'000'000}}}},
                [](const Row& row) {
                  const auto plan = plan_replicas(preference(row.spec), row.contenders);
                  CHECK(plan.replicas == row.replicas);
                  CHECK(plan.overflow == row.overflow);
                });
}

TEST_CASE("a plan keeps every limit, whatever the order of the members", "[core]") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    INFO(seed);
    std::mt19937 random{seed};
    const auto below = [&](int bound) { return static_cast<std::int64_t>(random() % bound); };
    Preference wish{"default/web", below(100), below(2) == 0};
    std::vector<MemberReplicas> contenders;
    std::int64_t room = 0;
    for (const auto* name : {"a", "b", "c", "d"}) {
      const auto& limits = wish.members[name] = {1 + below(5), below(4), 4 + below(40)};
      room += std::min(*limits.max, *contenders.emplace_back(name, below(30), below(50)).capacity);
    }
    const auto plan = plan_replicas(wish, contenders);
    std::int64_t sum = 0;
    for (const auto& [name, current, capacity] : contenders) {
      CHECK(plan.replicas.at(name) <= std::min(*capacity, *wish.members[name].max));
      sum += plan.replicas.at(name);
    }
    CHECK(sum == std::min(room, wish.total));
    std::ranges::reverse(contenders);
    CHECK(plan_replicas(wish, contenders).replicas == plan.replicas);
  }
}

TEST_CASE("a preference with a negative number or an unknown kind is refused", "[core]") {
  CHECK_THROWS_WITH(preference("totalReplicas: -1"), Contains("spec.totalReplicas"));
  CHECK_THROWS_WITH(preference("clusters: {a: {weight: -1}}"), Contains("weight"));
  CHECK_THROWS_WITH(preference_in(from_yaml("spec: {targetKind: FederatedJob}")), Contains("spec.targetKind"));
}

TEST_CASE("a copy's capacity comes from pods that have been unschedulable for a minute", "[core]") {
  const auto unschedulable = [](std::chrono::seconds age) {
    return from_yaml(
        cat("status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, ",
            "lastTransitionTime: '", format_time(world_origin() - age), "'}]}"));
  };
  const auto running = [](const char* ready) {
    return from_yaml(cat("status: {phase: Running, conditions: [{type: Ready, status: '", ready, "'}]}"));
  };
  const std::vector pods{running("True"), running("False"), unschedulable(61s), unschedulable(61s), unschedulable(59s)};
  const auto observe = [&](int replicas, int ready) {
    const auto seen = observe_copy(
        "a", from_yaml(cat("spec: {selector: {}, replicas: ", replicas, "}, status: {readyReplicas: ", ready, "}")),
        pods, world_origin());
    return std::pair{seen.current, seen.capacity.value_or(-1)};
  };
  using Seen = std::pair<std::int64_t, std::int64_t>;
  CHECK(observe(5, 5) == Seen{5, -1});
  CHECK(observe(5, 1) == Seen{1, 3});
  CHECK(observe(1, 0) == Seen{1, 0});
}

TEST_CASE("writing a plan keeps all else, and order alone is no reason to write", "[core]") {
  const auto target = from_yaml(
      "odd: 1, spec: {placement: {clusterSelector: {}}, overrides: [{clusterName: gone, clusterOverrides: [{path: "
      "/spec/replicas, value: 1}]}, "
      "{clusterName: b, clusterOverrides: [{path: /spec/replicas, value: 1}, {path: /spec/paused, value: true}]}]}");
  const ReplicaPlan plan{{{"a", 0}, {"b", 3}}, {{"b", 2}}};
  auto planned = with_plan(target, plan).value();
  CHECK(
      planned ==
      from_yaml(
          "odd: 1, spec: {placement: {clusterSelector: {}, clusters: [{name: a}, {name: b}]}, overrides: ["
          "{clusterName: b, clusterOverrides: [{path: /spec/replicas, value: 5}, {path: /spec/paused, value: true}]}, "
          "{clusterName: a, clusterOverrides: [{path: /spec/replicas, value: 0}]}]}"));
  auto& clusters = planned["spec"]["placement"]["clusters"];
  std::swap(clusters[0], clusters[1]);
  CHECK_FALSE(with_plan(planned, plan).has_value());
}

}  // namespace

}  // namespace troupe::test

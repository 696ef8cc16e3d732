#include "tests/support/command.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

CommandResult plan_with(std::string_view spec, const std::vector<std::string>& clusters) {
  const Scratch scratch;
  std::vector<std::string> arguments{
      "plan", "-o", "json", "-f",
      scratch.write("rsp.yaml", manifest("scheduling.kubefed.io/v1alpha1", "ReplicaSchedulingPreference", "web",
                                         cat("spec: {targetKind: FederatedDeployment, ", spec, "}")))};
  for (const auto& cluster : clusters) arguments.insert(arguments.end(), {"--cluster", cluster});
  return run_command(arguments);
}

TEST_CASE("plan prints the split, or names what is wrong", "[cli]") {
  CHECK(plan_with("totalReplicas: 10, rebalance: true", {"a,capacity=2", "b,current=1"}).json() ==
        nlohmann::json::parse(R"({"plan": {"a": 2, "b": 8}, "overflow": {"a": 3}})"));
  for (const auto& [result, cause] : {std::pair{plan_with("totalReplica: 1", {"a"}), "totalReplica"},
                                      {plan_with("", {"a,current=-1"}), "--cluster needs"},
                                      {plan_with("", {"a", "a"}), "twice"}}) {
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Contains(cause));
  }
}

TEST_CASE("with no ready member the plan is empty", "[cli]") {
  CHECK(plan_with("totalReplicas: 10", {}).json() == nlohmann::json::parse(R"({"plan": {}, "overflow": {}})"));
}

TEST_CASE("plan finds the preference in a List", "[cli]") {
  const Scratch scratch;
  const auto file = scratch.write("list.yaml", R"(
kind: List
items:
- {kind: Namespace, metadata: {name: shop}}
- kind: ReplicaSchedulingPreference
  metadata: {name: web}
  spec: {targetKind: FederatedDeployment, totalReplicas: 3}
)");
  CHECK(run_command({"plan", "-o", "json", "-f", file, "--cluster", "a"}).json()["plan"]["a"] == 3);
}

}  // namespace

}  // namespace troupe::test

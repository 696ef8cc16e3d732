#include "tests/support/command.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("a bad manifest is refused with its file, line, object and field", "[cli]") {
  struct Row {
    std::string rule;
    std::string manifests;
  };
  const std::string head = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n  - name: c\n";
  for_rows<Row>(
      {{R"(in.yaml:8: Pod default/p: spec.containers[0].resources.requests.memory: "4GB" is not a quantity; write 4Gi or 4G)",
        head + "    resources:\n      requests: {memory: 4GB}"},
       {R"(in.yaml:7: Pod default/p: spec.containers[0].resouces: unknown field; did you mean "resources"?)",
        head + "    resouces: {}"},
       {"in.yaml:7: a tab cannot indent", head + "\tresources: {}"},
       {"spec.nodeSelector.ssd: must be text; found the boolean true (put it in quotes)",
        pod_manifest("p", "", "nodeSelector: {ssd: yes}")},
       {"requests.cpu: 2 is above the limit of 1", pod_manifest("p", "requests: {cpu: 2}, limits: {cpu: 1}")},
       {R"(the input has no PriorityClass "high")", pod_manifest("p", "", "priorityClassName: high")},
       {R"(did you mean "Deployment"?)", manifest("apps/v1", "Deploymnet", "d", "")},
       {R"(did you mean "List"?)", "apiVersion: v1\nkind: LIST\nitems: []"},
       {"in.yaml:1: JSON has no comments", "// saved by hand\n{\n  \"kind\": \"List\"\n}"},
       {"apiVersion: must be apps/v1", manifest("extensions/v1beta1", "Deployment", "d", "")},
       {"spec.accessModes[0]: must be one of",
        manifest("v1", "PersistentVolumeClaim", "c", "spec: {accessModes: [RWO]}")},
       {"above the limit of 1000000",
        manifest("apps/v1", "ReplicaSet", "r", cat("spec: {replicas: 2000000000, template: {", pod_spec(""), "}}"))}},
      [](const Row& row) {
        const auto result = simulate_text(row.manifests);
        CHECK(result.status == 2);
        CHECK(result.out.empty());
        CHECK_THAT(result.err, Contains(row.rule));
      });
}

TEST_CASE("bad usage and bad files end with status 2 and the cause", "[cli]") {
  const Scratch scratch;
  const auto absent = (scratch.path() / "absent").string();
  const auto config = [&](const char* name, std::string_view fields) {
    return scratch.write(name,
                         cat("apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n", fields));
  };
  struct Row {
    std::string rule;
    std::vector<std::string> arguments;
  };
  for_rows<Row>(
      {{"Subcommands", {}},
       {"--filename is required", {"simulate"}},
       {"absent: No such file", {"simulate", "-f", absent}},
       {"absent: No such file",
        {"run", "--kubeconfig", absent, "--secure-port=0", "--profiling=false", "-v=2", "--leader-elect=false"}},
       {"--listen needs HOST:PORT", {"run", "--kubeconfig", absent, "--listen", "10260"}},
       {"leaseDuration: must be longer", {"run", "--kubeconfig", absent, "--leader-elect-lease-duration=1s"}},
       {"typo:3: profile: unknown field", {"run", "--kubeconfig", absent, "--config", config("typo", "profile: []")}},
       {"extenders[0].tlsConfig.caFile: cannot read",
        {"simulate", "-f", cat(TROUPE_SOURCE_DIR, "/examples"), "--config",
         config("tls", cat("extenders: [{tlsConfig: {caFile: ", absent, "}}]"))}}},
      [](const Row& row) {
        const auto result = run_command(row.arguments);
        CHECK(result.status == 2);
        CHECK_THAT(result.err, Contains(row.rule));
      });
  CHECK_THAT(run_command({"--version"}).out, Catch::StartsWith("troupe 0."));
}

}  // namespace

}  // namespace troupe::test

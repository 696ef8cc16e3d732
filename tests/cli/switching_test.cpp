#include "cli/commands.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/command.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("Volcano's config chooses evictions and scores, from the file or its ConfigMap", "[cli]") {
  const Scratch scratch;
  const auto* by_volcano = "schedulerName: volcano";
  const auto cluster =
      scratch.write("in.yaml", node_manifest("idle") + node_manifest("used") +
                                   manifest("scheduling.k8s.io/v1", "PriorityClass", "high", "value: 9") +
                                   pod_manifest("old", "requests: {cpu: 2}", cat(by_volcano, ", nodeName: used")) +
                                   pod_manifest("new", "requests: {cpu: 1}", by_volcano));
  const auto urgent = scratch.write(
      "urgent.yaml",
      pod_manifest("urgent", "requests: {cpu: 4}",
                   cat(by_volcano, ", priorityClassName: high, nodeSelector: {kubernetes.io/hostname: used}")));
  const bool is_in_config_map = GENERATE(false, true);
  const auto config = [&](const std::string& text) {
    return scratch.write(
        "conf", is_in_config_map ? manifest("v1", "ConfigMap", "c", cat("data: {volcano-scheduler.conf: '", text, "'}"))
                                 : text);
  };
  const auto run = [&](const std::string& text, const std::string& more) {
    return run_command({"simulate", "-f", cluster, "-f", more, "--config", config(text), "-o", "json"});
  };
  const auto nothing = scratch.write("none.yaml", manifest("v1", "Namespace", "other", "spec: {}"));
  CHECK(run("{tiers: [{plugins: [{name: nodeorder}]}]}", nothing).places() == "new=idle");
  CHECK(run("{tiers: [{plugins: [{name: binpack}]}]}", nothing).places() == "new=used");
  CHECK(load_config(config("{tiers: [{plugins: [{name: tdm}]}]}")).warnings ==
        std::vector<std::string>{"these parts of Volcano's config have no effect: the plugin tdm"});
  CHECK(run(R"({actions: "enqueue, allocate"})", urgent).json()["evicted"].empty());
  CHECK(run(R"({actions: "allocate, preempt"})", urgent).json()["evicted"].size() == 1);
}

TEST_CASE("check says what stands in the way of a switch", "[cli]") {
  struct Row {
    std::string rule;
    std::string area;
    std::string objects;
  };
  const Scratch scratch;
  const auto check = [&](const std::string& objects) {
    const auto running = pod_manifest("old", "requests: {cpu: 4}", "schedulerName: troupe, nodeName: n1");
    return run_command(
        {"check", "-f", scratch.write("in.yaml", node_manifest("n1") + running + objects), "-o", "json"});
  };
  const auto ours = [](const std::string& metadata, std::string_view more = "") {
    return manifest("v1", "Pod", metadata, pod_spec("requests: {cpu: 1}", cat("schedulerName: troupe, ", more)));
  };
  CHECK(check("").status == 0);
  CHECK(check("").json()["safe"] == true);
  for_rows<Row>(
      {{"would evict it at once", "evictions",
        manifest("scheduling.k8s.io/v1", "PriorityClass", "high", "value: 9") + ours("p", "priorityClassName: high")},
       {"volcano.sh/revocable-zone", "marks", ours("p, annotations: {volcano.sh/revocable-zone: night}")},
       {"pod group g not found", "marks", ours("p, annotations: {scheduling.k8s.io/group-name: g}")},
       {"guarantee of cpu", "queues",
        manifest("scheduling.volcano.sh/v1beta1", "Queue", "q", "spec: {guarantee: {resource: {cpu: 9}}}")},
       {"above its max", "quotas",
        manifest("scheduling.sigs.k8s.io/v1alpha1", "ElasticQuota", "q", "spec: {min: {cpu: 2}, max: {cpu: 1}}")}},
      [&](const Row& row) {
        const auto result = check(row.objects);
        INFO(result.out << result.err);
        CHECK(result.status == 1);
        const auto finding = result.json()["findings"].at(0);
        CHECK(finding["area"] == row.area);
        CHECK_THAT(finding["problem"], Contains(row.rule));
        CHECK_FALSE(finding["advice"].get<std::string>().empty());
      });
}

TEST_CASE("the fields of newer servers are obeyed", "[cli]") {
  const auto rated = [](const std::string& name, int rate, std::string_view features = "") {
    return manifest("v1", "Node", name,
                    cat("spec: {taints: [{key: sla, value: '", rate, "', effect: NoSchedule}]}, ",
                        "status: {capacity: {cpu: 4, pods: 9}, declaredFeatures: [", features, "]}"));
  };
  const auto nodes = rated("low", 800) + rated("high", 990) + rated("new", 900, "UserNamespacesHostNetworkSupport");
  const auto place = [&](const std::string& spec) {
    return simulate_text(nodes + pod_manifest("p", "", spec)).places();
  };
  CHECK(place("tolerations: [{key: sla, operator: Gt, value: '900'}]") == "p=high");
  CHECK(place("tolerations: [{key: sla, operator: Lt, value: '900'}]") == "p=low");
  CHECK(place("tolerations: [{operator: Exists}], hostNetwork: true, hostUsers: false") == "p=new");
}

}  // namespace

}  // namespace troupe::test

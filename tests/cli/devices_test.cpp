#include "tests/support/command.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

std::string device_manifest(std::string_view kind, std::string_view name, std::string_view fields) {
  return manifest("resource.k8s.io/v1", kind, name, fields);
}

std::string gpu_slice(std::string_view node, std::string_view devices) {
  return device_manifest("ResourceSlice", node,
                         cat("spec: {driver: d.io, nodeName: ", node, ", pool: {name: ", node,
                             ", resourceSliceCount: 1}, devices: [", devices, "]}"));
}

std::string gpu_node(std::string_view name, std::string_view devices = "{name: g0}") {
  return node_manifest(name) + gpu_slice(name, devices);
}

std::string gpu_class_manifest() {
  return device_manifest("DeviceClass", "gpu", "spec: {extendedResourceName: nvidia.com/gpu}");
}

constexpr std::string_view asks_one = "spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}";
constexpr std::string_view from_template = "resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]";

std::string gpu_template() { return device_manifest("ResourceClaimTemplate", "one", cat("spec: {", asks_one, "}")); }

/// A pod that runs on n1 with its GPU, as a user would write it: with no UIDs.
std::string gpu_holder(std::string_view metadata = "") {
  return manifest("v1", "Pod", cat("holder", metadata),
                  pod_spec("", cat("nodeName: n1, ", from_template)) +
                      ", status: {resourceClaimStatuses: [{name: gpu, resourceClaimName: held}]}") +
         device_manifest(
             "ResourceClaim", "held, ownerReferences: [{kind: Pod, name: holder, controller: true}]",
             cat(asks_one, ", status: {reservedFor: [{resource: pods, name: holder}], allocation: {devices: ",
                 "{results: [{request: r, driver: d.io, pool: n1, device: g0}]}}}"));
}

TEST_CASE("simulate makes claims, reports their devices, and prints a state that reads back", "[cli]") {
  const auto input =
      gpu_class_manifest() + gpu_template() +
      gpu_node("n1", "{name: g0}, {name: g1}, {name: g2, bindingConditions: [up], bindingFailureConditions: [down]}") +
      manifest("apps/v1", "Deployment", "web",
               cat("spec: {replicas: 2, template: {", pod_spec("", from_template), "}}")) +
      pod_manifest("plain", "limits: {nvidia.com/gpu: 1}");
  const auto result = simulate_text(input);
  CHECK(result.err.empty());
  const auto pods = result.json()["pods"];
  REQUIRE(pods.size() == 3);
  std::set<std::string> devices;
  for (const auto& pod : pods) {
    REQUIRE(pod["devices"].size() == 1);
    CHECK(pod["devices"][0]["claim"].get<std::string>().starts_with(pod["name"].get<std::string>()));
    devices.insert(pod["devices"][0]["device"]);
  }
  CHECK(devices.size() == 3);

  const auto state = simulate_text(input, "yaml").out;
  CHECK_THAT(state, Contains("extendedResourceClaimStatus") && Contains("resourceClaimStatuses"));
  CHECK(simulate_text(state, "yaml").out == state);
  const auto again = simulate_text(state + pod_manifest("late", "", from_template));
  CHECK(again.err.empty());
  CHECK(again.places() == "late=");
  CHECK_THAT(again.out, Contains("cannot allocate all claims"));
}

TEST_CASE("a pod says which claim or template the input lacks", "[cli]") {
  const auto pods = simulate_text(gpu_node("n1") + pod_manifest("a", "", from_template) +
                                  pod_manifest("b", "", "resourceClaims: [{name: gpu, resourceClaimName: mine}]"))
                        .json()["pods"];
  CHECK(pods[0]["message"] == R"(the input has no ResourceClaimTemplate "one" in namespace default)");
  CHECK(pods[1]["message"] == R"(the input has no ResourceClaim "mine" in namespace default)");
}

TEST_CASE("a pod that is evicted or drained gives up its devices", "[cli]") {
  const auto cluster = gpu_class_manifest() + gpu_node("n1");
  const auto urgent = manifest("scheduling.k8s.io/v1", "PriorityClass", "high", "value: 9") +
                      pod_manifest("urgent", "", cat("priorityClassName: high, ", from_template));
  const auto preempted = simulate_text(cluster + gpu_template() + gpu_holder() + urgent);
  CHECK(preempted.places() == "urgent=n1");
  CHECK(preempted.json()["evicted"].size() == 1);

  // Its replacement needs a claim, though the input has no template.
  const Scratch scratch;
  const auto owned = gpu_holder(", ownerReferences: [{kind: ReplicaSet, name: r, controller: true}]");
  const auto drained = run_command({"simulate", "-f", scratch.write("in.yaml", cluster + gpu_node("n2") + owned),
                                    "--without", "node/n1", "-o", "json"});
  CHECK(drained.json()["start"][0]["node"] == "n2");
}

TEST_CASE("in a replay each completion of a Job takes the device in turn", "[cli]") {
  const Scratch scratch;
  const auto job = manifest("batch/v1", "Job", "j",
                            cat("spec: {parallelism: 2, completions: 4, template: {metadata: {annotations: ",
                                "{troupe/run-time: 10m}}, ", pod_spec("", from_template), "}}"));
  const auto report =
      run_command({"replay", "-f",
                   scratch.write("in.yaml", gpu_class_manifest() + gpu_template() + gpu_node("n1") + job), "-o",
                   "json"})
          .json();
  std::set<std::string> starts;
  for (const auto& pod : report["pods"]) starts.insert(pod["boundAt"].get<std::string>());
  CHECK(starts.size() == 4);
}

TEST_CASE("size copies a node with its devices", "[cli]") {
  const Scratch scratch;
  const auto node = gpu_node("n1", "{name: g0}, {name: g1}");
  const auto work = gpu_class_manifest() + gpu_template() +
                    manifest("apps/v1", "Deployment", "web",
                             cat("spec: {replicas: 7, template: {", pod_spec("", from_template), "}}"));
  const auto size = [&](const std::string& input, const std::string& copied) {
    return run_command({"size", "-f", scratch.write("in.yaml", input), "--node", scratch.write("node.yaml", copied),
                        "-o", "json"})
        .json()["nodes"];
  };
  CHECK(size(work, node) == 4);
  CHECK(size(work + node, node_manifest("n1")) == 3);
}

TEST_CASE("bad device objects are refused with their place and cause", "[cli]") {
  const auto claim = [](std::string_view devices) {
    return device_manifest("ResourceClaim", "c", cat("spec: {devices: {", devices, "}}"));
  };
  const auto [manifests, error] = GENERATE_COPY(table<std::string, std::string>(
      {{claim("requests: [{name: r, exactly: {deviceClasName: g}}]"), R"(did you mean "deviceClassName"?)"},
       {claim("requests: [{name: r, exactly: {deviceClassName: g, count: -1}}]"), "exactly.count: must be from"},
       {claim("constraints: [{matchAttribute: a/b, requests: [r]}]"), R"(the claim has no request "r")"},
       {device_manifest("ResourceClaimTemplate", "t", "spec: {spec: {devices: {requests: [{name: r, exactly: {}}]}}}"),
        "spec.spec.devices.requests[0].exactly.deviceClassName: is required"},
       {gpu_slice("n1", "{name: g}, {name: g}"), R"(spec.devices[1].name: "g" is given twice)"},
       {gpu_slice("n1", "{name: g, attributes: {v: {version: '8.0'}}}"), "is not a semantic version"},
       {gpu_slice("n1", "{name: g, capacity: {memory: {value: 80GB}}}"), "write 80Gi or 80G"},
       {gpu_slice("n1", "{name: g, taints: [{key: k, effect: NoShedule}]}"), R"(did you mean "NoSchedule"?)"},
       {pod_manifest("p", "", "resourceClaims: [{name: gpu}]"), "needs exactly one of resourceClaimName"}}));
  const auto result = simulate_text(manifests);
  CHECK(result.status == 2);
  CHECK_THAT(result.err, Contains("in.yaml:2: ") && Contains(error));
}

}  // namespace
}  // namespace troupe::test

#include "core/explain/cluster_view.hpp"

#include "adapters/codec/view_codec.hpp"
#include "adapters/http/disclosure.hpp"
#include "runtime/environment.hpp"
#include "tests/support/queues.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

PodBuilder owned_by(const std::string& name, std::string_view kind, std::string_view owner) {
  return pod(name).metadata(
      cat("ownerReferences: [{apiVersion: a/v1, kind: ", kind, ", name: ", owner, ", uid: u, controller: true}]"));
}

ClusterView view_of(World& world) {
  ClusterView view;
  world.inspect(
      [&](Ledger& ledger, const Profiles& profiles) { view = ClusterView::of(ledger, profiles, {}, world_origin()); });
  return view;
}

TEST_CASE("a pod is listed under the object that its user made", "[actors]") {
  const auto name_of_job = [](const PodBuilder& each) {
    const auto job = job_of(*each.build());
    return cat(job.kind, "/", job.name);
  };
  CHECK(name_of_job(pod("a")) == "pod/a");
  CHECK(name_of_job(member("g", 0)) == "podgroup/g");
  CHECK(name_of_job(owned_by("a", "Job", "train")) == "job/train");
  CHECK(name_of_job(owned_by("a", "ReplicaSet", "web-5d8f").labels("pod-template-hash: 5d8f")) == "deployment/web");
  CHECK(name_of_job(owned_by("a", "ReplicaSet", "web")) == "replicaset/web");
  CHECK(name_of_job(owned_by("a", "Node", "n1")) == "pod/a");

  const auto of_set = owned_by("a", "Job", "set-workers-0").labels("jobset.sigs.k8s.io/jobset-name: set");
  CHECK(name_of_job(of_set) == "jobset/set");
  CHECK(is_of_job(*of_set.build(), {"job", "set-workers-0"}));
  CHECK_FALSE(is_of_job(*of_set.build(), {"job", "set"}));
  CHECK(is_of_job(*owned_by("a", "Job", "nightly-29000000").build(), {"cronjob", "nightly"}));
  CHECK_FALSE(is_of_job(*owned_by("a", "Job", "nightly-eu-29000000").build(), {"cronjob", "nightly"}));
}

TEST_CASE("every pod that waits is in the list, whatever holds it", "[actors]") {
  World world{{node("n1").has("nvidia.com/gpu: 4"), node("n2").has("nvidia.com/gpu: 2").spec("unschedulable: true"),
               owned_by("t-0", "Job", "t").requests("nvidia.com/gpu: 3"),
               owned_by("t-1", "Job", "t").requests("nvidia.com/gpu: 3"),
               pod("gated").priority(5).spec("schedulingGates: [{name: a}]"), pod("other").spec("schedulerName: x"),
               pod("runs").on("n1")}};
  world.start();
  world.run_for(1s);
  const auto view = view_of(world);
  std::vector<std::string> lines;
  for (const auto& job : view.jobs) {
    const auto item = encode_job_row(job, view.at);
    lines.push_back(cat(job.name.name, " ", item["state"].get<std::string>(), " ", job.why->reason, " ",
                        item["gpus"].dump(), "+", item["gpusWaiting"].dump()));
  }
  CHECK(lines == std::vector<std::string>{"gated waiting SchedulingGated 0.0+0.0",
                                          "other waiting OtherScheduler 0.0+0.0", "t partial Unschedulable 3.0+3.0",
                                          "runs running  0.0+0.0"});
  REQUIRE(view.nodes.size() == 2);
  CHECK(encode_node_row(view.nodes[0])["gpuFree"].dump() == "[0.0,0.0,0.0,1.0]");
  CHECK(view.nodes[1].state == NodeState::cordoned);
}

TEST_CASE("what a queue wants is shown beyond its capability", "[actors]") {
  World world{{node("n1"), queue("org"), queue("team", "parent: org, capability: {cpu: 1}"),
               lone_pod("a", "team").cpu(1), lone_pod("b", "team").cpu(2)}};
  world.start();
  world.run_for(1s);
  std::map<std::string, std::int64_t> wanted;
  for (const auto& row : view_of(world).queues) wanted[row.name] = row.demand.get("cpu");
  CHECK(wanted["team"] == 3000);
  CHECK(wanted["org"] == 3000);
}

TEST_CASE("an eviction is recorded with whom it was for", "[actors]") {
  World world{{node("n1"), pod("old").cpu(4).on("n1"), owned_by("u-0", "Job", "urgent").cpu(4).priority(9)}};
  world.start();
  world.run_for(1s);
  const auto log = world.environment().evictions.with([](const EvictionLog& all) { return all; });
  REQUIRE(log.records.size() == 1);
  const auto item = encode_eviction_record(*log.records.front());
  CHECK(item["name"] == "old");
  CHECK(item["cause"] == "preempt");
  CHECK(item["for"].dump() == R"({"namespace":"default","kind":"job","name":"urgent"})");
}

TEST_CASE("the work lost is what a victim held, for as long as it ran", "[actors]") {
  const EvictionRecord record{
      .at = world_origin() + 90min,
      .victim = pod("a").on("n1").status(cat("startTime: '", format_time(world_origin()), "'")).build(),
      .charged = {{"cpu", 4000}, {"nvidia.com/gpu", 2 * whole_device}}};
  const auto lost = WorkLost::by(record);
  CHECK(std::pair{lost.gpu_hours, lost.cpu_hours} == std::pair{3.0, 6.0});
}

TEST_CASE("names of other namespaces are taken out of a reply, and nothing else is", "[actors]") {
  const Viewer viewer{.sees_all_namespaces = false, .sees_nodes = false, .may_list_pods_in = [](const std::string& ns) {
                        return ns == "mine";
                      }};
  const absl::flat_hash_set<std::string> namespaces{"mine", "theirs", "com"};
  auto reply = nlohmann::ordered_json::parse(R"({
      "outlook": "theirs/a.b ends, then mine/c (theirs/Big_one), for nvidia.com/gpu on 0/3 nodes, after theirs/z.",
      "changes": [{"text": "move theirs/a", "verb": "delete", "kind": "Pod", "namespace": "theirs", "name": "a",
                   "command": "kubectl delete pods a -n theirs"}, {"text": "uncordon n1"}],
      "refusals": [{"examples": ["n1"]}], "nodes": {"n1": {}}})");
  Disclosure{viewer, namespaces}.redact_explanation(reply);
  CHECK(reply["outlook"] ==
        "[another namespace's] ends, then mine/c ([another namespace's]), for nvidia.com/gpu on 0/3 nodes, after "
        "[another namespace's].");
  CHECK(reply["changes"].dump() ==
        R"([{"text":"ask an operator to move one Pod of another namespace"},{"text":"uncordon n1"}])");
  CHECK(reply["refusals"].dump() + reply["nodes"].dump() == "[{}]{}");
}

}  // namespace
}  // namespace troupe::test

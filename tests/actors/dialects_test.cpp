#include "tests/support/queues.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

/// One way to say that the pods g-0 to g-2 are a gang of three.
struct Spelling {
  std::string rule;
  /// The insides of a member's `metadata` and `spec`.
  std::string metadata;
  std::string spec;
  std::vector<Object> objects;

  PodBuilder member(int index) const { return pod(cat("g-", index)).cpu(4).metadata(metadata).spec(spec); }
};

std::string of_job(std::string_view labels) {
  return cat("ownerReferences: [{kind: Job, name: j, controller: true}], labels: {batch.kubernetes.io/job-name: j, ",
             labels, "}");
}

std::vector<Spelling> spellings() {
  const auto* native = "schedulingPolicy: {gang: {minCount: 3}}";
  const auto* joins = "schedulingGroup: {podGroupName: g}";
  return {
      {"1.37", "", joins, {custom_object(Kind::native_group, "g", native, "")}},
      {"1.36", "", joins, {custom_object(Kind::native_group_alpha2, "g", native, "")}},
      {"1.35",
       "",
       "workloadRef: {name: w, podGroup: g}",
       {custom_object(Kind::group_templates, "w", "podGroups: [{name: g, policy: {gang: {minCount: 3}}}]", "")}},
      {"a number", of_job("troupe/gang: '3'")},
      {"a Job",
       of_job("troupe/gang: 'true'"),
       "",
       {custom_object(Kind::job, "j", "parallelism: 5, completions: 3", "")}},
      {"group-min-member",
       of_job(""),
       "",
       {custom_object(Kind::job, "j", "", marked("scheduling.volcano.sh/group-min-member: '3'"))}},
      {"Koordinator's PodGroup",
       "labels: {pod-group.scheduling.sigs.k8s.io: g}",
       "",
       {custom_object(Kind::koordinator_group, "g", "minMember: 3", "")}},
      {"Koordinator's marks",
       "annotations: {gang.scheduling.koordinator.sh/name: g, gang.scheduling.koordinator.sh/min-available: '3'}"},
      {"KAI", "annotations: {pod-group-name: g}", "", {custom_object(Kind::kai_group, "g", "minMember: 3", "")}},
      {"YuniKorn",
       R"(labels: {applicationId: g}, annotations: {yunikorn.apache.org/task-group-name: w,
          yunikorn.apache.org/task-groups: '[{"name": "w", "minMember": 3, "minResource": {"cpu": "4"}}]'})"},
      {"Kueue", "labels: {kueue.x-k8s.io/pod-group-name: g}, annotations: {kueue.x-k8s.io/pod-group-total-count: '3'}"},
      {"Gödel",
       "annotations: {godel.bytedance.com/pod-group-name: g}",
       "",
       {custom_object(Kind::godel_group, "g", "minMember: 3", "")}}};
}

TEST_CASE("in every dialect a gang starts whole and is preempted whole", "[actors]") {
  for_rows<Spelling>(spellings(), [](Spelling row) {
    row.objects.insert(row.objects.end(), {node("n1"), node("n2"), row.member(0), row.member(1), row.member(2)});
    World world{row.objects};
    world.start();
    world.run_for(1min);
    CHECK(world.running().empty());
    CHECK(world.reason_of("g-0") == "Unschedulable");

    world.put(node("n3"));
    world.run_for(1s);
    CHECK(world.running() == "g-0 g-1 g-2");

    world.put(pod("urgent").cpu(4).priority(9));
    world.run_for(1min);
    CHECK(world.running() == "urgent");
  });
}

TEST_CASE("a pod whose gang is missing or unreadable is never placed alone", "[actors]") {
  const std::vector<Spelling> rows{
      {"pod group g not found", "", "schedulingGroup: {podGroupName: g}"},
      {"pod group w not found", "", "workloadRef: {name: w, podGroup: g}"},
      {"pod group j not found", of_job("troupe/gang: 'true'")},
      {"pod group g not found", "annotations: {pod-group-name: g}"},
      {"pod group g not found", "annotations: {godel.bytedance.com/pod-group-name: g}"},
      {"min-available", "annotations: {gang.scheduling.koordinator.sh/name: g}"},
      {"pod-group-total-count", "labels: {kueue.x-k8s.io/pod-group-name: g}"},
      {"cannot read troupe/gang", of_job("troupe/gang: many")},
      {"only for a Job or a JobSet", "labels: {troupe/gang: 'true'}"},
      {"is not a JSON list", "labels: {applicationId: g}, annotations: {yunikorn.apache.org/task-groups: '{'}"},
      {"podGroupAntiAffinity",
       "annotations: {godel.bytedance.com/pod-group-name: g}",
       "",
       {custom_object(Kind::godel_group, "g", "minMember: 1, affinity: {podGroupAntiAffinity: {}}", "")}}};
  for_rows<Spelling>(rows, [](Spelling row) {
    row.objects.insert(row.objects.end(), {node("n1"), row.member(0)});
    World world{row.objects};
    world.start();
    world.run_for(1min);
    CHECK(world.running().empty());
    CHECK(world.reason_of("g-0") == "WaitingForGang");
    CHECK_THAT(world.message_of("g-0"), Contains(row.rule));
  });
}

TEST_CASE("Kubernetes' PodGroup says that it was scheduled, for good", "[actors]") {
  const auto spelling = spellings().front();
  World world{
      {spelling.objects.front(), node("n1").cpu(8), spelling.member(0), spelling.member(1), spelling.member(2)}};
  const auto conditions = [&] {
    world.run_for(1min);
    std::vector<std::string> all;
    for (const auto& each : world.stored<PodGroup>(Kind::native_group, "default/g").status.conditions)
      all.push_back(cat(each.type, "=", each.status));
    return join(all, " ");
  };
  world.start();
  CHECK(conditions() == "PodGroupInitiallyScheduled=False");
  world.put(node("n2"));
  CHECK(conditions() == "PodGroupInitiallyScheduled=True");
  world.put(pod("urgent").cpu(4).priority(9));
  CHECK(conditions() == "PodGroupInitiallyScheduled=True DisruptionTarget=True");
}

TEST_CASE("groups that are bundled start together", "[actors]") {
  const auto of_group = [](const std::string& name) {
    return pod(name).cpu(4).metadata(cat("annotations: {gang.scheduling.koordinator.sh/name: ", name,
                                         ", gang.scheduling.koordinator.sh/min-available: '1', ",
                                         R"(gang.scheduling.koordinator.sh/groups: '["default/a", "default/b"]'})"));
  };
  World world{{node("n1"), node("n2"), of_group("a")}};
  world.start();
  world.run_for(1min);
  CHECK(world.running().empty());
  world.put(of_group("b"));
  world.run_for(1s);
  CHECK(world.running() == "a b");
}

TEST_CASE("a composite starts with whichever of its groups fit", "[actors]") {
  std::vector<Object> objects{
      node("n1"), custom_object(Kind::composite_group, "all", "schedulingPolicy: {gang: {minGroupCount: 2}}", "")};
  for (const auto& [name, cores] : std::map<std::string, int>{{"a", 3}, {"b", 1}, {"c", 1}}) {
    objects.push_back(custom_object(Kind::native_group, name,
                                    "schedulingPolicy: {gang: {minCount: 2}}, parentCompositePodGroupName: all", ""));
    for (const int index : {0, 1})
      objects.push_back(pod(cat(name, index)).cpu(cores).spec(cat("schedulingGroup: {podGroupName: ", name, "}")));
  }
  World world{objects};
  world.start();
  world.run_for(1min);
  CHECK(world.running() == "b0 b1 c0 c1");
}

TEST_CASE("a part starts whole, and a spare one is evicted whole", "[actors]") {
  std::vector<Object> objects{
      node("n1"), node("n2"), node("n3"),
      group("g", "minMember: 2, subGroupPolicy: [{name: s, subGroupSize: 2, minSubGroups: 1, matchLabelKeys: [s]}]")};
  for (int i = 0; i < 4; ++i) objects.push_back(member("g", i).cpu(4).labels(cat("s: '", i < 2 ? 9 : 10, "'")));
  World world{objects};
  world.start();
  world.run_for(1min);
  CHECK(world.running() == "g-0 g-1");
  world.put(node("n4"));
  world.run_for(1s);
  CHECK(world.running() == "g-0 g-1 g-2 g-3");
  world.put(pod("urgent").cpu(4).priority(9));
  world.run_for(1min);
  CHECK((world.running() == "g-0 g-1 urgent" || world.running() == "g-2 g-3 urgent"));
}

TEST_CASE("room is kept for a driver's executors until they come or time runs out", "[actors]") {
  const bool they_come = GENERATE(false, true);
  const auto in_app = [](const std::string& name, const std::string& role) {
    return pod(name)
        .cpu(4)
        .labels("spark-app-selector: app")
        .metadata(cat(born(), ", annotations: {yunikorn.apache.org/task-group-name: ", role, "}"));
  };
  const auto driver = in_app("driver", "d").metadata(R"(annotations: {yunikorn.apache.org/task-groups:
      '[{"name": "d", "minMember": 1, "minResource": {"cpu": "4"}},
        {"name": "e", "minMember": 1, "minResource": {"cpu": "4"}}]'})");
  World world{{node("n1"), node("n2"), driver}};
  world.start();
  world.run_for(1s);
  world.put(pod("other").cpu(4));
  world.run_for(1min);
  CHECK(world.running() == "driver");

  world.shut_down();
  world.run_for(1s);
  world.start();
  world.run_for(1min);
  CHECK(world.running() == "driver");

  if (they_come) world.put(in_app("executor", "e"));
  world.run_for(15min);
  CHECK(world.running() == (they_come ? "driver executor" : "driver other"));
}

TEST_CASE("KAI's non-preemptible gangs are never evicted, and an unknown queue is default", "[actors]") {
  const bool is_protected = GENERATE(false, true);
  const auto spec = cat("minMember: 1, queue: gone, preemptibility: ", is_protected ? "non-" : "", "preemptible");
  World world{{node("n1"), custom_object(Kind::kai_group, "g", spec, ""),
               pod("g-0").cpu(4).metadata("annotations: {pod-group-name: g}")}};
  world.start();
  world.run_for(1s);
  world.put(pod("urgent").cpu(4).priority(9));
  world.run_for(1min);
  CHECK(world.running() == (is_protected ? "g-0" : "urgent"));
  CHECK_FALSE(world.notes("UnknownQueue").empty());
}

TEST_CASE("the queue-allocation gate is lifted once the queue has room", "[actors]") {
  const auto gated = lone_pod("p", "q")
                         .cpu(2)
                         .metadata("annotations: {scheduling.volcano.sh/queue-allocation-gate: 'true'}")
                         .spec("schedulingGates: [{name: scheduling.volcano.sh/queue-allocation-gate}]");
  World world{{node("n1"), queue("q", "capability: {cpu: 1}"), gated}};
  world.start();
  world.run_for(1min);
  CHECK(world.pod_named("p").has_queue_gate);
  world.put(queue("q", "capability: {cpu: 2}"));
  world.run_for(1min);
  CHECK_FALSE(world.pod_named("p").has_queue_gate);
  CHECK(world.running() == "p");
}

}  // namespace

}  // namespace troupe::test

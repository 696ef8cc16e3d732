#include "tests/support/quotas.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

PodBuilder running(const std::string& name, std::string_view host, int cores, int priority = 0) {
  return pod(name).on(host).cpu(cores).priority(priority);
}

TEST_CASE("each rule of eviction gives the same victims with and without a Queue", "[actors]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
    std::string victims;
    SchedulerConfig config = profile_with();
  };
  const auto urgent = [](int cores) { return pod("urgent").cpu(cores).priority(50); };
  const auto wall = running("wall", "n2", 4, 99);
  const auto budget = object(Kind::disruption_budget, "b",
                             "spec: {selector: {matchLabels: {app: db}}}, status: {disruptionsAllowed: 0}");
  const auto guarded = running("db", "n1", 4).labels("app: db");
  const auto in_gang = [](int index, std::string_view host) { return member("g", index).on(host).cpu(2); };
  const auto opted_out = [](PodBuilder builder) { return builder.labels("volcano.sh/preemptable: 'false'"); };
  auto no_evictions = profile_with();
  no_evictions.evictions = EvictionFlags{};

  for_rows<Row>(
      {{"a lower priority goes", {running("low", "n1", 4), wall, urgent(4)}, "low"},
       {"an equal one stays", {running("peer", "n1", 4, 50), wall, urgent(4)}, ""},
       {"the lowest priority goes first", {running("mid", "n1", 4, 5), running("low", "n2", 4, 1), urgent(4)}, "low"},
       {"then the fewest", {running("a", "n1", 2), running("b", "n1", 2), running("one", "n2", 4), urgent(4)}, "one"},
       {"then the youngest",
        {running("old", "n1", 4).status("startTime: 2024-01-01T00:00:00Z"),
         running("young", "n2", 4).status("startTime: 2024-06-01T00:00:00Z"), urgent(4)},
        "young"},
       {"what is not needed stays", {running("small", "n1", 1), running("big", "n1", 3, 1), wall, urgent(3)}, "big"},
       {"nothing goes in vain", {running("low", "n1", 2), running("high", "n1", 2, 99), wall, urgent(3)}, ""},
       {"nothing goes from a node that is ruled out",
        {running("low", "n1", 4), wall, urgent(4).spec("nodeSelector: {kubernetes.io/hostname: n2}")},
        ""},
       {"a budget comes before priority", {budget, guarded, running("mid", "n2", 4, 5), urgent(4)}, "mid"},
       {"a budget is broken if it must be", {budget, guarded, wall, urgent(4)}, "db"},
       {"a victim may hold no resources",
        {running("noisy", "n1", 0).labels("app: db"), wall,
         urgent(1).must("podAntiAffinity", over("db", "kubernetes.io/hostname"))},
        "noisy"},
       {"preemptionPolicy Never", {running("low", "n1", 4), wall, urgent(4).spec("preemptionPolicy: Never")}, ""},
       {"--evict=none", {running("low", "n1", 4), wall, urgent(4)}, "", no_evictions},
       {"a profile without DefaultPreemption",
        {running("low", "n1", 4), wall, urgent(4)},
        "",
        profile_with("plugins: {multiPoint: {disabled: [{name: DefaultPreemption}]}}")},
       {"a pod that opts out stays",
        {opted_out(running("low", "n1", 4)), running("mid", "n2", 4, 5), urgent(4)},
        "mid"},
       {"a pod in another Queue goes",
        {queue("other"), lone_pod("low", "other").on("n1").cpu(4), wall, urgent(4)},
        "low"},
       {"a gang gives a member that it can spare",
        {group("g", "minMember: 1"), in_gang(0, "n1"), in_gang(1, "n1"), wall, urgent(2)},
        "g-1"},
       {"a gang goes whole",
        {group("g", "minMember: 2"), in_gang(0, "n1"), in_gang(1, "n2"), running("wall", "n2", 2, 99), urgent(4)},
        "g-0 g-1"},
       {"a gang stays whole if one member opts out",
        {group("g", "minMember: 2"), in_gang(0, "n1"), opted_out(in_gang(1, "n2")), running("mid", "n1", 2, 5),
         running("wall", "n2", 2, 99), urgent(2)},
        "mid"},
       {"a gang has its class's priority",
        {priority_class("high", 99), group("g", "minMember: 2, priorityClassName: high"), in_gang(0, "n1"),
         in_gang(1, "n1"), wall, urgent(2)},
        ""},
       {"or else its highest member's",
        {group("g", "minMember: 1"), in_gang(0, "n1"), in_gang(1, "n1").priority(99), wall, urgent(2)},
        ""},
       {"a quota's own pods go for its limit",
        {quota("a", "", "cpu: 2"), in_quota(running("own", "n1", 2, 5), "a"), running("other", "n1", 2),
         in_quota(urgent(2), "a")},
        "own"}},
      [](const Row& row) {
        for (const bool has_queue : {false, true}) {
          CAPTURE(has_queue);
          World world{row.objects};
          for (const auto* name : {"n1", "n2"}) world.put(node(name));
          if (has_queue) world.put(queue("default"));
          world.start({.config = row.config});
          world.run_for(10min);
          std::set<std::string> victims;
          for (const auto& eviction : world.cluster.evictions()) victims.insert(eviction.victim->name);
          CHECK(join(victims, " ") == row.victims);
          CHECK(world.node_of("urgent").empty() == row.victims.empty());
        }
      });
}

}  // namespace
}  // namespace troupe::test

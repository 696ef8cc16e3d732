#include "core/explain/start_text.hpp"
#include "core/ledger/run_time.hpp"
#include "tests/support/queues.hpp"
#include "tests/support/quotas.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

std::string deadline(Duration limit) {
  return cat("terminationGracePeriodSeconds: 0, activeDeadlineSeconds: ", limit / 1s);
}

std::string promised(std::string_view limit) { return cat("annotations: {troupe/time-limit: ", limit, "}"); }

const std::string of_a_deployment = "ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]";

/// A pod that ran for that long just before the World's clock starts.
PodBuilder ran_for(const std::string& name, int cores, std::chrono::seconds length) {
  return lone_pod(name, "q").cpu(cores).on("n1").status(
      cat("phase: Succeeded, startTime: '", format_time(world_origin() - length),
          "', containerStatuses: [{name: c, state: {terminated: {finishedAt: '", format_time(world_origin()), "'}}}]"));
}

/// Two nodes, and the gang `big`, which needs both and is overdue after five minutes.
std::vector<Object> with_big_gang(std::vector<Object> more, std::string_view marks = "") {
  more.insert(more.begin(), {node("n1"), node("n2"), queue("q"), group("big", "queue: q, minMember: 2", marked(marks)),
                             member("big", 0).cpu(4), member("big", 1).cpu(4)});
  return more;
}

bool starts_after(const std::vector<Object>& objects, Duration wait, const std::vector<Object>& later) {
  World world{objects};
  world.start();
  world.run_for(wait);
  for (const auto& object : later) world.put(object);
  world.run_for(1s);
  return !world.node_of("new").empty();
}

TEST_CASE("a later pod uses reserved room if its limit ends before the reserved start", "[actors]") {
  struct Row {
    std::string rule;
    std::vector<Object> later;
    bool passes;
  };
  const auto later = [] { return lone_pod("new", "q", 10min).cpu(1); };
  const auto in_gang = pod("new").cpu(1).metadata(cat(born(10min), ", annotations: {scheduling.k8s.io/group-name: g}"));
  const auto later_gang = [](std::string_view marks) {
    return group("g", "queue: q", cat("metadata: {", born(10min), ", annotations: {", marks, "}}"));
  };
  for_rows<Row>(
      {{"it ends just in time", {later().spec(deadline(50min))}, true},
       {"it ends just too late", {later().spec(deadline(50min + 1s))}, false},
       {"the grace period counts", {later().spec("activeDeadlineSeconds: 2990")}, false},
       {"it has no limit", {later()}, false},
       {"its annotation", {later().metadata(promised("30m"))}, true},
       {"its deadline goes before its annotation", {later().metadata(promised("30m")).spec(deadline(2h))}, false},
       {"an annotation that does not parse", {later().metadata(promised("soon"))}, false},
       {"Kueue's label", {later().labels("kueue.x-k8s.io/max-exec-time-seconds: '600'")}, true},
       {"its PodGroup's annotation", {later_gang("troupe/time-limit: 30m"), in_gang}, true},
       {"a gang without one", {later_gang(""), in_gang}, false},
       {"a pod in no queue", {pod("new").cpu(1).metadata(born(10min)).spec(deadline(10min))}, true}},
      [](const Row& row) {
        const auto objects = with_big_gang({lone_pod("old", "q").cpu(4).on("n1").spec(deadline(1h))});
        CHECK(starts_after(objects, 10min, row.later) == row.passes);
      });
}

TEST_CASE("a Queue's limit and waiting time are defaults for its workloads", "[actors]") {
  const auto waiting_time = std::string{GENERATE("1m", "1h")};
  const std::vector<Object> objects =
      with_big_gang({queue("org", "", marked("volcano.sh/sla-waiting-time: " + waiting_time)),
                     queue("q", "parent: org", marked("troupe/time-limit: 1h")), lone_pod("old", "q").cpu(4).on("n1")});
  CHECK(starts_after(objects, 2min, {lone_pod("new", "q", 2min).cpu(1)}) == (waiting_time == "1h"));
  CHECK(starts_after(objects, 2min, {lone_pod("new", "q", 2min).cpu(1).metadata(promised("10m"))}));
}

TEST_CASE("a guess passes the reservation, unless the holder must not be delayed", "[actors]") {
  struct Row {
    std::string rule;
    std::string marks;
    Duration wait;
    PodBuilder later;
    bool passes;
  };
  const auto later = [] { return lone_pod("new", "q", 10min).cpu(1); };
  for_rows<Row>({{"like pods were short", "", 10min, later(), true},
                 {"like pods were long", "", 10min, later().cpu(2), false},
                 {"it is meant to run for ever", "", 10min, later().metadata(of_a_deployment), false},
                 {"the holder outranks it", "", 10min, later().priority(-1), false},
                 {"the holder has its own waiting time", "volcano.sh/sla-waiting-time: 1m", 10min, later(), false},
                 {"the holder has had the reservation for 47 hours", "", 47h, later(), true},
                 {"the holder has had it for 48", "", 48h + 5min, later(), false}},
                [](const Row& row) {
                  const auto objects = with_big_gang({lone_pod("old", "q").cpu(4).on("n1").spec(deadline(100h)),
                                                      ran_for("short", 1, 1min), ran_for("long", 2, 200h)},
                                                     row.marks);
                  CHECK(starts_after(objects, row.wait, {row.later}) == row.passes);
                });
}

TEST_CASE("no guess passes a gang that has lost members", "[actors]") {
  const std::vector<Object> objects{node("n1"),
                                    node("n2").cpu(2),
                                    queue("q"),
                                    group("big", "queue: q, minMember: 2"),
                                    member("big", 0).cpu(2).on("n2"),
                                    member("big", 1).cpu(4),
                                    lone_pod("old", "q").cpu(1).on("n1").spec(deadline(1h)),
                                    ran_for("short", 1, 1min)};
  CHECK_FALSE(starts_after(objects, 1s, {lone_pod("new", "q", 1s).cpu(1)}));
  CHECK(starts_after(objects, 1s, {lone_pod("new", "q", 1s).cpu(1).spec(deadline(1min))}));
}

TEST_CASE("a held pod passes once the reserved start moves later", "[actors]") {
  World world{with_big_gang({lone_pod("old", "q").cpu(4).on("n1"), ran_for("like-old", 4, 20min)})};
  world.start();
  world.run_for(6min);
  world.put(lone_pod("new", "q", 6min).cpu(1).spec(deadline(15min)));
  world.run_for(13min);
  CHECK_THAT(world.message_of("new"), Contains("room is reserved for default/big"));
  world.run_for(2min);
  CHECK(world.node_of("new") == "n2");
}

TEST_CASE("room that only a pod meant to run for ever could free is not waited for", "[actors]") {
  const auto owner = std::string{GENERATE("ReplicaSet", "StatefulSet", "Job")};
  const auto objects =
      with_big_gang({lone_pod("old", "q")
                         .cpu(4)
                         .on("n1")
                         .metadata(cat("ownerReferences: [{kind: ", owner, ", name: o, controller: true}]"))});
  CHECK(starts_after(objects, 10min, {lone_pod("new", "q", 10min).cpu(1)}) == (owner != "Job"));
}

TEST_CASE("an endless pod takes what the holder will not need, on whichever node", "[actors]") {
  const auto only = std::string{GENERATE("n2", "n3")};
  World world{with_big_gang({node("n3"), node("n4"), group("big", "queue: q, minMember: 3"), member("big", 2).cpu(4),
                             lone_pod("old", "q").cpu(4).on("n1").spec(deadline(1h)),
                             lone_pod("older", "q").cpu(4).on("n4").spec(deadline(1h))})};
  world.start();
  world.run_for(10min);
  world.put(lone_pod("new", "q", 10min).cpu(4).spec("nodeSelector: {kubernetes.io/hostname: " + only + "}"));
  world.put(lone_pod("next", "q", 11min).cpu(4));
  world.run_for(1s);
  CHECK(world.running() == "new old older");
}

TEST_CASE("a passer leaves the holder its room under a capability and a quota", "[actors]") {
  const bool is_quota = GENERATE(false, true);
  const auto cores = GENERATE(2, 3);
  const auto in_quota = cat(quota_key::name, ": team");
  std::vector<Object> objects{node("n1").cpu(64), queue("q", is_quota ? "" : "capability: {cpu: 10}"),
                              lone_pod("old", "q").cpu(6).on("n1").labels(in_quota).spec(deadline(1h)),
                              lone_pod("big", "q").cpu(8).labels(in_quota)};
  if (is_quota) objects.push_back(custom_object(Kind::quota, "team", "min: {cpu: 10}, max: {cpu: 10}", ""));
  CHECK(starts_after(objects, 10min, {lone_pod("new", "q", 10min).cpu(cores).labels(in_quota)}) == (cores == 2));
}

TEST_CASE("only a broken limit on which a pod passed has it evicted, also after a restart", "[actors]") {
  struct Row {
    std::string rule;
    PodBuilder later;
    bool is_evicted;
  };
  const auto later = [] { return lone_pod("new", "q", 10min).cpu(1); };
  for_rows<Row>(
      {{"it broke its annotation", later().metadata(promised("1m")), true},
       {"it is within its annotation", later().metadata(promised("40m")), false},
       {"it outlived a guess", later(), false},
       {"the kubelet enforces its limit", later().spec(deadline(1min)), false},
       {"it is protected", later().metadata(promised("1m")).labels("volcano.sh/preemptable: 'false'"), false}},
      [](const Row& row) {
        const auto old = lone_pod("old", "q").cpu(4).on("n1").spec(deadline(1h));
        World world{with_big_gang({old, ran_for("short", 1, 1min)})};
        world.start();
        world.run_for(10min);
        world.put(row.later);
        world.run_for(10min);
        CHECK(world.running() == "new old");
        world.crash("binder");
        world.run_for(1min);
        world.remove(old);
        world.run_for(1min);
        CHECK(world.running() == (row.is_evicted ? "big-0 big-1" : "new"));
      });
}

TEST_CASE("a pod that broke its limit and passed nobody stays", "[actors]") {
  World world{with_big_gang({lone_pod("old", "q").cpu(4).on("n1").metadata(promised("1m"))})};
  world.start();
  world.run_for(1h);
  CHECK(world.running() == "old");
}

TEST_CASE("a shortest-first Queue starts the shortest, unless another is overdue", "[actors]") {
  const Duration wait = GENERATE(1h, 3h);
  const auto old = lone_pod("old", "q").cpu(4).on("n1");
  World world{{node("n1"), queue("q", "", marked("troupe/order: shortest-first, volcano.sh/sla-waiting-time: 2h")), old,
               lone_pod("day", "q").cpu(4).spec(deadline(24h))}};
  world.start();
  world.run_for(wait);
  world.put(lone_pod("hour", "q", wait).cpu(4).spec(deadline(1h)));
  world.run_for(1s);
  world.remove(old);
  world.run_for(1s);
  CHECK(world.running() == (wait < 2h ? "hour" : "day"));
}

TEST_CASE("a value of time that does not parse gets one Warning", "[actors]") {
  World world{{node("n1"), queue("q", "", marked("troupe/order: fastest, troupe/usage-half-life: 7d")),
               lone_pod("p", "q").cpu(1).metadata(promised("2 hours"))}};
  world.start();
  world.run_for(1min);
  CHECK(world.notes("InvalidPod") ==
        std::vector<std::string>{R"(troupe/time-limit "2 hours" is not a duration such as 10m, and is ignored)"});
  CHECK_THAT(join(world.notes("InvalidQueue"), " "), Contains("\"fastest\"") && Contains("\"7d\""));
  CHECK(world.running() == "p");
}

TEST_CASE("history is bounded, and counts a gang once by its longest member", "[core]") {
  RunHistory history;
  const PodRecord asking{.pod = pod("p").cpu(1).build()};
  const auto run = [&](const std::string& ns, const std::string& workload, int minute, Duration length) {
    history.add({ns, workload, 1, asking.pod->demand, world_origin() + (minute * 1min), length});
  };
  CHECK_FALSE(history.guess_for(asking));
  run("default", "gang", 0, 400s);
  run("default", "gang", 0, 100s);
  CHECK(history.guess_for(asking) == 400s);
  run("default", "other", 1, 100s);
  CHECK(history.guess_for(asking) == 250s);
  for (int i = 0; i < 100; ++i) run("default", cat("late", i), 100 - i, 7s);
  CHECK(history.guess_for(asking) == 7s);
  CHECK(history.all().size() == RunHistory::most_runs);
  for (std::size_t i = 0; i < RunHistory::most_namespaces; ++i) run(cat("ns", i), "w", 200, 1s);
  CHECK_FALSE(history.guess_for(asking));
}

TEST_CASE("an estimate says what it rests on, or what it waits for", "[actors]") {
  struct Row {
    std::string rule;
    std::vector<Object> more;
    std::string text;
  };
  const auto old = [] { return lone_pod("old", "q").cpu(4).on("n1"); };
  for_rows<Row>(
      {{"a limit", {old().spec(deadline(3h))}, "limits: expected in about 3 h, when default/old ends"},
       {"history", {old(), ran_for("before", 4, 20min)}, "history: expected in about 20 min, when default/old ends"},
       {"one that is ahead",
        {old().spec(deadline(3h)),
         lone_pod("ahead", "q").cpu(4).priority(5).spec(deadline(5h) + ", preemptionPolicy: Never")},
        "limits: expected in about 5 h, when default/ahead ends"},
       {"nothing", {old()}, "no expected start: it waits for default/old, which has no time limit and no history"},
       {"what fills its queue",
        {queue("q", "capability: {cpu: 8}"), queue("other"), old(), lone_pod("another", "other").cpu(1).on("n2")},
        "no expected start: it waits for default/old, which has no time limit and no history"},
       {"a service",
        {old().metadata(of_a_deployment), ran_for("before", 4, 20min)},
        "no expected start: it waits for default/old, which is meant to run for ever"}},
      [](const Row& row) {
        World world{with_big_gang(row.more)};
        world.start();
        world.run_for(1s);
        const auto writes = world.cluster.writes();
        std::string text;
        world.inspect([&](Ledger& ledger, const Profiles& profiles) {
          const Forecast forecast{ledger, profiles.config(), world_origin()};
          const auto* start = forecast.start_of("big-0");
          text = start ? cat(start->basis(), ": ", start_text(*start, world_origin()))
                       : no_start_text(ledger, profiles.first(), *ledger.find_pod("big-0"), forecast, world_origin());
        });
        CHECK(text == row.text);
        CHECK(world.cluster.writes() == writes);
      });
}

}  // namespace
}  // namespace troupe::test

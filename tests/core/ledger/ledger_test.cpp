#include <random>

#include "tests/reference/random_cluster.hpp"
#include "tests/reference/reference.hpp"
#include "tests/support/bench.hpp"
#include "tests/support/storage.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

std::int64_t cpu_used(const Ledger& ledger, const std::string& name) {
  return ledger.nodes().resources().column("cpu").used[ledger.nodes().find(name).value()];
}

TEST_CASE("an assumption holds room until the bind is seen or retracted", "[core]") {
  Bench bench{{node("n1"), pod("p").cpu(2)}};
  bench.apply(Assignment{"p", "n1"});
  CHECK(cpu_used(bench.ledger, "n1") == 2000);
  bench.put(pod("p").cpu(2).labels("late: update"));
  CHECK(bench.ledger.assumed_count() == 1);

  SECTION("seen") {
    CHECK(bench.put(pod("p").cpu(2).labels("late: update").on("n1")).kinds == 0);
    bench.apply(Forget{"p"});
    CHECK(cpu_used(bench.ledger, "n1") == 2000);
  }
  SECTION("retracted") {
    CHECK(bench.apply(Forget{"p"}).kinds == (change::pod_left | change::quotas));
    CHECK(cpu_used(bench.ledger, "n1") == 0);
  }
  CHECK(bench.ledger.assumed_count() == 0);
}

TEST_CASE("pods outlive their node, and count again when it returns", "[core]") {
  Bench bench{{pod("early").cpu(3).on("n1"), node("n1")}};
  bench.remove(node("n1"));
  bench.put(node("n2"));
  bench.put(node("n1"));
  CHECK(cpu_used(bench.ledger, "n1") == 3000);
  CHECK(cpu_used(bench.ledger, "n2") == 0);
}

TEST_CASE("a sum that saturates is right again once the huge pods go", "[core]") {
  const auto huge = [](const char* name) { return pod(name).requests("cpu: 8E").on("n1"); };
  Bench bench{{node("n1"), pod("small").cpu(1).on("n1"), huge("a"), huge("b")}};
  bench.remove(huge("a"));
  CHECK(cpu_used(bench.ledger, "n1") == max_amount);
  bench.remove(huge("b"));
  CHECK(cpu_used(bench.ledger, "n1") == 1000);
}

TEST_CASE("an eviction outlasts stale updates, and its failure restores the latest", "[core]") {
  Bench bench{{node("n1"), pod("v").on("n1")}};
  CHECK(bench.apply(Evicting{"v"}).kinds == change::pod_leaving);
  bench.put(pod("v").on("n1").labels("a: b"));
  CHECK(bench.ledger.find_pod("v")->pod->terminating);
  bench.apply(EvictionFailed{"v"});
  CHECK(bench.ledger.find_pod("v")->pod == pod("v").on("n1").labels("a: b").build());
}

TEST_CASE("a snapshot carries assumptions, volumes, nominations and dooms", "[core]") {
  Bench bench{{node("n1"), static_class(), claim("c", 1), volume("pv", 1), pod("a").cpu(1).claims({"c"}), pod("b"),
               pod("v").on("n1")}};
  for (const auto& entry : std::vector<LogEntry>{Assignment{"a", "n1", {{"default/c", "pv"}}}, Nomination{"b", "n1"},
                                                 Evicting{"v"}, ClusterAccess{bit_of(Kind::service)}})
    bench.apply(entry);
  Ledger replica;
  replica.apply(bench.ledger.snapshot());
  CHECK(replica.sequence() == bench.ledger.sequence());
  CHECK(cpu_used(replica, "n1") == 1000);
  CHECK(replica.volumes().promise_for("default/c")->volume == "pv");
  CHECK(replica.nomination_of("b") == "n1");
  CHECK(replica.find_pod("v")->pod->preempted);
  CHECK(replica.store().is_hidden(Kind::service));
  CHECK_THROWS_AS(replica.apply(bench.ledger.snapshot()), std::logic_error);
}

TEST_CASE("a transaction leaves no trace", "[core]") {
  Bench bench{{node("n1"), node("n2"), pod("a").cpu(1), pod("b"), pod("v").cpu(2).on("n1")}};
  bench.apply(Nomination{"a", "n2"});
  const auto* victim = bench.ledger.find_pod("v");
  {
    Transaction transaction{bench.ledger};
    transaction.assign({"a", "n1"});
    transaction.nominate({"b", "n1"});
    transaction.mark_evicting("a");
    transaction.remove(*victim);
    CHECK(cpu_used(bench.ledger, "n1") == 1000);
    CHECK(bench.ledger.nomination_of("a").empty());
  }
  CHECK(cpu_used(bench.ledger, "n1") == 2000);
  CHECK(bench.ledger.find_pod("a")->waiting());
  CHECK(bench.ledger.nomination_of("a") == "n2");
  CHECK(bench.ledger.nomination_of("b").empty());
}

TEST_CASE("after any changes, the kept counts give what a fresh ledger gives", "[core]") {
  const auto seed = GENERATE(range(1U, 9U));
  CAPTURE(seed);
  const auto objects = naive::random_cluster({.seed = seed, .pods = 40});
  const auto others = naive::random_cluster({.seed = seed + 100, .pods = 40});
  Bench bench{objects};
  const auto verdicts = [&](const Ledger& ledger, const Pod& probe) {
    std::map<std::string, std::pair<std::vector<std::string>, std::int64_t>> by_node;
    for (const auto& verdict : explain(bench.profile(), {probe, ledger}).nodes)
      by_node[verdict.node] = {verdict.refusal->reasons, verdict.total()};
    return by_node;
  };
  std::mt19937 random{seed};
  for (int request = 0; request < 12; ++request) {
    // The two clusters share names, so a put relabels, resizes or moves what is there.
    for (int i = 0; i < 15; ++i) {
      const auto& source = random() % 2 == 0 ? objects : others;
      bench.apply(ObjectChange{source[random() % source.size()], random() % 3 == 0});
    }
    bench.put(Shared<Namespace>{{"shop", request % 2 == 0 ? Labels{} : Labels{{"team", "red"}}}});
    Ledger fresh;
    fresh.apply(bench.ledger.snapshot());
    for (const auto& each : std::span{objects}.last(40))
      REQUIRE((verdicts(bench.ledger, *as<Pod>(each)) == verdicts(fresh, *as<Pod>(each))));
  }
}

TEST_CASE("a selector count that was pushed out of the cache is made again", "[core]") {
  Bench bench{{node("n1"), pod("a").labels("app: web").on("n1")}};
  const auto count = [&](const std::string& app) {
    return bench.ledger.selector_counts().tally({"default", {PodTerm{Selector::of({{"app", app}})}}});
  };
  CHECK(count("web").at(0) == 1);
  for (std::size_t i = 0; i < SelectorCounts::capacity; ++i) count(cat(i));
  bench.put(pod("b").labels("app: web").on("n1"));
  CHECK(count("web").at(0) == 2);
}

}  // namespace

}  // namespace troupe::test

#include "tests/support/bench.hpp"
#include "tests/support/storage.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

PodBuilder resident(const std::string& name, std::string_view host, int cores, int priority = 0) {
  return pod(name).on(host).cpu(cores).priority(priority);
}

PodBuilder urgent(int cores) { return pod("urgent").cpu(cores).priority(99); }

TEST_CASE("preemption takes the cheapest victims", "[core]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
    PodBuilder preemptor;
    std::string victims;
  };
  const auto budget = [](std::string_view status) {
    return object(Kind::disruption_budget, "b",
                  cat("spec: {selector: {matchLabels: {app: db}}}, status: {", status, "}"));
  };
  const auto guarded = resident("guarded", "a", 4).labels("app: db");
  for_rows<Row>(
      {{"a small pod is spared if it still fits",
        {node("b").cpu(0), node("a").cpu(7), resident("lowest", "a", 1), resident("low", "a", 3, 1),
         resident("mid", "a", 3, 2)},
        urgent(3),
        "low"},
       {"the lower top priority wins",
        {resident("dear", "a", 4, 5), resident("x", "b", 2), resident("z", "b", 2)},
        urgent(4),
        "x z"},
       {"then fewer victims",
        {resident("x", "a", 2), resident("z", "a", 2), resident("one", "b", 4)},
        urgent(4),
        "one"},
       {"then the later start",
        {resident("old", "a", 4).status("startTime: 2025-01-01T00:00:00Z"),
         resident("young", "b", 4).status("startTime: 2025-06-01T00:00:00Z")},
        urgent(4),
        "young"},
       {"a budget comes before priority",
        {guarded, budget("disruptionsAllowed: 0"), resident("dear", "b", 4, 5)},
        urgent(4),
        "dear"},
       {"a pod that it has paid for is free",
        {guarded, budget("disruptedPods: {guarded: x}"), resident("dear", "b", 4, 5)},
        urgent(4),
        "guarded"},
       {"it is broken if it must be", {guarded, budget(""), resident("high", "b", 4, 99)}, urgent(4), "guarded"},
       {"victims need hold no resources",
        {resident("high", "b", 4, 99), resident("big", "a", 3), resident("noisy", "a", 0).labels("app: db")},
        urgent(1).must("podAntiAffinity", over("db", "kubernetes.io/hostname")),
        "noisy"},
       {"the user of an exclusive claim",
        {bound_claim("c", "accessModes: [ReadWriteOncePod]"), volume("c", 1), resident("user", "b", 0).claims({"c"})},
        urgent(1).claims({"c"}),
        "user"}},
      [](const Row& row) {
        Bench bench{{node("a"), node("b")}};
        for (const auto& each : row.objects) bench.put(each);
        CHECK(join(uids_of(bench.plan(row.preemptor).victims), " ") == row.victims);
      });
}

TEST_CASE("preemption says why it chose no node, and nothing of claims", "[core]") {
  Bench bench{{node("a"), node("b"), node("c").cpu(1), resident("low", "a", 2), resident("high", "a", 2, 99),
               resident("peer", "b", 4, 99)}};
  CHECK(*bench.decide(urgent(3)).message ==
        "0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes are available: 1 Insufficient cpu, 1 No "
        "preemption victims found for incoming pod, 1 Preemption is not helpful for scheduling.");
  CHECK_THAT(*bench.decide(urgent(2).spec("preemptionPolicy: Never")).message,
             Catch::EndsWith("cpu. preemption: not eligible due to preemptionPolicy=Never."));
}

TEST_CASE("a nomination holds room against equal and lower priority only", "[core]") {
  Bench bench{{node("a"), node("b").cpu(64), urgent(3)}};
  bench.apply(Nomination{"urgent", "a"});
  CHECK(bench.feasible(pod("peer").cpu(2).priority(99)) == "b");
  CHECK(bench.feasible(pod("small").cpu(1)) == "a b");
  CHECK(bench.feasible(pod("higher").cpu(2).priority(100)) == "a b");
  CHECK(bench.decide(urgent(3)).node == "a");
  CHECK(bench.wakes(pod("p").cpu(2).spec("nodeSelector: {kubernetes.io/hostname: a}"),
                    [&] { return bench.remove(urgent(3)); }));
}

TEST_CASE("a pod wakes when a departure lets it preempt, though it does not fit yet", "[core]") {
  Bench bench{{node("a"), resident("low", "a", 2), resident("high", "a", 2, 99)}};
  CHECK(bench.wakes(urgent(3), [&] { return bench.remove(pod("high")); }));
}

}  // namespace

}  // namespace troupe::test

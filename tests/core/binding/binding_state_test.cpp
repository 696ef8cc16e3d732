#include "core/binding/binding_state.hpp"

#include "core/binding/claim_life.hpp"
#include "core/scheduling/scheduler_state.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/queues.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

/// A binder, and a scheduler that hears of no later change.
struct StaleView {
  explicit StaleView(const std::vector<Object>& objects) {
    for (const auto& each : objects) binding_state.observe({each});
    scheduler_state.follow(binding_state.take_log());
  }

  std::vector<Outcome> judge(const std::vector<Unit>& units) {
    std::vector<Outcome> outcomes;
    const Cycle cycle{.now = world_origin(), .budget = 100};
    for (const auto& verdict :
         binding_state.judge(scheduler_state.sequence(), scheduler_state.propose(units, &cycle, false).proposals, {}))
      outcomes.push_back(verdict.outcome);
    return outcomes;
  }

  Outcome judge(const std::string& uid) { return judge(std::vector{Unit{uid}}).front(); }

  void catch_up() { scheduler_state.follow(binding_state.take_log()); }

  void refuse(const EvictionPlan& plan) {
    binding_state.settle(WriteResults{.evictions = {{plan.at(0), EvictionOutcome::refused, "no"}}}, world_origin());
  }

  /// The names of the claims that are now to be released.
  std::vector<std::string> releases() {
    binding_state.advance(world_origin());
    std::vector<std::string> names;
    for (const auto& write : binding_state.take_effects().writes.claims) {
      if (write.verb == ClaimWrite::Verb::release) names.push_back(write.claim->name);
    }
    return names;
  }

  BindingState binding_state{profile_with()};
  SchedulerState scheduler_state{profile_with(), {}};
};

TEST_CASE("a stale proposal is accepted only if it still holds", "[core]") {
  struct Row {
    std::string rule;
    ObjectChange change;
    Outcome outcome;
  };
  const auto probe = pod("p").cpu(3).labels("app: web");
  for_rows<Row>(
      {{"a change that leaves room", {pod("other").cpu(1).on("n1")}, Outcome::accepted},
       {"the room is taken", {pod("other").cpu(2).on("n1")}, Outcome::conflict},
       {"a repelling pod has come",
        {pod("other").on("n1").must("podAntiAffinity", over("web", "kubernetes.io/hostname"))},
        Outcome::conflict},
       {"the node is cordoned", {node("n1").spec("unschedulable: true")}, Outcome::conflict},
       {"the node is gone", {node("n1"), true}, Outcome::conflict},
       {"the pod has changed", {pod("p").cpu(1)}, Outcome::conflict},
       {"the pod is gone", {probe, true}, Outcome::conflict}},
      [&](const Row& row) {
        StaleView view{{node("n1"), probe}};
        view.binding_state.observe(row.change);
        CHECK(view.judge("p") == row.outcome);
        CHECK(view.binding_state.take_effects().writes.binds.size() == (row.outcome == Outcome::accepted ? 1 : 0));
      });
}

TEST_CASE("a failure that rests on a refused placement is not reported", "[core]") {
  StaleView view{{node("n1"), pod("a").cpu(3), pod("b").cpu(3)}};
  view.binding_state.observe({pod("a"), true});
  CHECK(view.judge({Unit{"a"}, Unit{"b"}}) == std::vector{Outcome::conflict, Outcome::conflict});
  CHECK(view.binding_state.take_effects().writes.empty());
}

TEST_CASE("a gang's request is accepted whole or not at all", "[core]") {
  struct Row {
    std::string rule;
    ObjectChange change;
    std::size_t binds;
  };
  for_rows<Row>(
      {{"a change that leaves room", {node("n2").cpu(1)}, 2},
       {"one member's room is gone", {pod("other").cpu(1).on("n1")}, 0},
       {"a member is gone", {member("g", 1), true}, 0},
       {"the minimum has grown", {group("g", "minMember: 3, queue: q")}, 0},
       {"the capability has shrunk", {queue("q", "capability: {cpu: 3}")}, 0},
       {"the queue is closed", {queue("q", "", "status: {state: Closed}")}, 0}},
      [](const Row& row) {
        StaleView view{{node("n1"), queue("q"), group("g", "minMember: 2, queue: q"), member("g", 0).cpu(2),
                        member("g", 1).cpu(2)}};
        view.binding_state.observe(row.change);
        CHECK(view.judge(std::vector<Unit>{}) == std::vector{row.binds > 0 ? Outcome::accepted : Outcome::conflict});
        CHECK(view.binding_state.take_effects().writes.binds.size() == row.binds);
      });
}

TEST_CASE("nobody is evicted on a stale view that no longer needs it", "[core]") {
  StaleView view{{node("n1"), pod("v").cpu(2).on("n1"), pod("w").cpu(2).on("n1"), pod("p").cpu(3).priority(9)}};
  const auto change = GENERATE(ObjectChange{node("n2")}, ObjectChange{pod("w"), true}, ObjectChange{node("n1").cpu(5)});
  view.binding_state.observe(change);
  CHECK(view.judge("p") == Outcome::conflict);
  CHECK(view.binding_state.take_effects().writes.evictions.empty());
}

TEST_CASE("a bind's outcome decides what becomes of its room", "[core]") {
  const auto [outcome, assumed, statuses] =
      GENERATE(table<BindOutcome, std::size_t, std::size_t>({{BindOutcome::bound, 1, 0},
                                                             {BindOutcome::unknown, 1, 0},
                                                             {BindOutcome::elsewhere, 1, 0},
                                                             {BindOutcome::gone, 0, 0},
                                                             {BindOutcome::refused, 0, 1}}));
  StaleView view{{node("n1"), node("n2"), pod("p")}};
  view.judge("p");
  const auto* detail = outcome == BindOutcome::unknown || outcome == BindOutcome::gone ? "" : "n2";
  view.binding_state.settle(WriteResults{{{view.binding_state.take_effects().writes.binds.front(), outcome, detail}}},
                            {});
  CHECK(view.binding_state.ledger().assumed_count() == assumed);
  CHECK(view.binding_state.take_effects().writes.statuses.size() == statuses);
  if (outcome == BindOutcome::elsewhere)
    CHECK(view.binding_state.ledger().find_pod("p")->row == view.binding_state.ledger().nodes().find("n2"));
}

TEST_CASE("only a new nomination displaces those of lower priority", "[core]") {
  StaleView view{{node("n1"), node("n2"), pod("high").priority(9).status("nominatedNodeName: n1"),
                  pod("low-1").status("nominatedNodeName: n1"), pod("low-2").status("nominatedNodeName: n2")}};
  const auto changed_by = [&](const std::string& to) {
    std::string text;
    for (const auto& each : nominations_after(view.binding_state.ledger(), {.uid = "high", .nomination = to}))
      text += cat(each.uid, ">", each.node, " ");
    return text;
  };
  CHECK(changed_by("n1").empty());
  CHECK(changed_by("n2") == "high>n2 low-2> ");
}

TEST_CASE("a pod that waits for its devices loses the room that a refused eviction was to make", "[core]") {
  StaleView view{{node("n1").cpu(8), gpu_class(), gpus_on("n1", 1), queue("q", "capability: {cpu: 4}"), claim_for("c"),
                  lone_pod("old", "q").cpu(4).on("n1"), using_claims(lone_pod("new", "q").cpu(4).priority(9), {"c"})}};
  view.judge(std::vector<Unit>{});
  const auto plan = view.binding_state.take_effects().writes.evictions.at(0);
  view.catch_up();
  view.judge(std::vector<Unit>{});
  REQUIRE(view.binding_state.ledger().assumed_count() == 1);
  view.refuse(plan);
  CHECK(view.binding_state.ledger().assumed_count() == 0);
}

TEST_CASE("a victim that was not yet bound gives its devices back if its eviction is refused", "[core]") {
  StaleView view{{node("n1"), gpu_class(), gpus_on("n1", 1), claim_for("c"), using_claims(pod("low").cpu(4), {"c"}),
                  pod("urgent").cpu(4).priority(9)}};
  view.judge("low");
  view.binding_state.advance(world_origin());
  const auto write = view.binding_state.take_effects().writes.claims.at(0);
  view.binding_state.observe({Shared{after_write(write, write.claim.get()).claim.value()}});
  view.catch_up();
  view.judge("urgent");
  const auto plan = view.binding_state.take_effects().writes.evictions.at(0);
  CHECK(view.releases().empty());
  view.refuse(plan);
  CHECK(view.releases() == std::vector<std::string>{"c"});
}

TEST_CASE("devices stay promised while an open write may create their deleted claim again", "[core]") {
  StaleView view{{node("n1"), gpu_class(), gpus_on("n1", 1), pod("a").requests("nvidia.com/gpu: 1"),
                  pod("b").requests("nvidia.com/gpu: 1")}};
  view.judge("a");
  view.binding_state.advance(world_origin());
  const auto write = view.binding_state.take_effects().writes.claims.at(0);
  auto created = *write.claim;
  created.uid = "made";
  view.binding_state.observe({Shared{created}});
  view.binding_state.observe({Shared{created}, true});
  view.binding_state.observe({write.pod, true});
  view.catch_up();
  CHECK(view.judge("b") == Outcome::unschedulable);
  view.binding_state.settle(WriteResults{.claims = {{write, "the pod is gone"}}}, world_origin());
  view.catch_up();
  CHECK(view.judge("b") == Outcome::accepted);
}

TEST_CASE("an earlier binder's write is undone if it lands while its pod waits", "[core]") {
  const std::vector<Object> objects{node("n1"), gpu_class(), gpus_on("n1", 1), claim_for("c"),
                                    using_claims(pod("p"), {"c"})};
  StaleView earlier{objects};
  earlier.judge("p");
  earlier.binding_state.advance(world_origin());
  const auto open = earlier.binding_state.take_effects().writes;
  StaleView view{objects};
  view.binding_state.adopt(open);
  CHECK(view.releases().empty());
  const auto& write = open.claims.at(0);
  view.binding_state.observe({Shared{after_write(write, write.claim.get()).claim.value()}});
  CHECK(view.releases() == std::vector<std::string>{"c"});
}

TEST_CASE("a pod that fits nowhere leaves a claim that others use", "[core]") {
  const auto shared = claim_for("c", "", R"(status: {
      allocation: {devices: {results: [{request: gpu, driver: d.io, pool: n1, device: g0}]}},
      reservedFor: [{resource: pods, name: runs, uid: runs}, {resource: pods, name: waits, uid: waits}]})");
  StaleView view{{node("n1"), gpu_class(), gpus_on("n1", 1), shared, using_claims(pod("runs").cpu(4).on("n1"), {"c"}),
                  using_claims(pod("waits").cpu(4), {"c"})}};
  CHECK(view.judge("waits") == Outcome::unschedulable);
  CHECK(view.releases() == std::vector<std::string>{"c"});
}

}  // namespace

}  // namespace troupe::test

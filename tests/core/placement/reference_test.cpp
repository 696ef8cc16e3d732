#include "tests/reference/reference.hpp"

#include "core/binding/binding_state.hpp"
#include "core/scheduling/scheduler_state.hpp"
#include "tests/reference/random_cluster.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

/// A scheduler and a binder, with the test as their dispatcher.
class Pipeline {
 public:
  Pipeline(const std::vector<Object>& objects, const SchedulerConfig& config, ScanKernel kernel)
      : binder_{config}, scheduler_{config, {kernel}} {
    for (const auto& each : objects) binder_.observe({each});
  }

  std::vector<naive::Attempt> play_round(const std::vector<naive::Attempt>& order, std::size_t batch_size,
                                         bool explain) {
    std::vector<naive::Attempt> attempts;
    for (std::size_t from = 0; from < order.size(); from += batch_size) {
      std::vector<Unit> units;
      for (auto i = from; i < std::min(order.size(), from + batch_size); ++i) units.push_back({order[i].pod});
      scheduler_.follow(binder_.take_log());
      const auto proposals = scheduler_.propose(units, nullptr, explain).proposals;
      // Each is judged as stale, so that the binder's own checks must agree too.
      for (const auto& proposal : proposals) {
        const auto verdicts = binder_.judge(scheduler_.sequence(), {&proposal, 1}, {});
        REQUIRE(verdicts.front().outcome != Outcome::conflict);
        const auto& decision = proposal.decisions.front();
        attempts.push_back({decision.uid, decision.node, *decision.message,
                            std::string{binder_.ledger().nomination_of(decision.uid)}, uids_of(proposal.victims)});
      }
    }
    return attempts;
  }

  void remove(const Pod& pod) { binder_.observe({Shared<Pod>{pod}, true}); }

 private:
  BindingState binder_;
  SchedulerState scheduler_;
};

TEST_CASE("every decision equals the naive reference's, at every batch size", "[core]") {
  const auto seed = GENERATE(range(1U, 13U));
  CAPTURE(seed);
  const auto objects =
      naive::random_cluster({.seed = seed, .nodes = seed % 4 == 0 ? 70 : 20, .pods = seed % 4 == 0 ? 400 : 200});
  const auto config = profile_with(
      seed % 3 == 0 ? "pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]" : "");

  naive::Reference reference{objects, seed % 3 == 0};
  std::vector<std::pair<std::vector<naive::Attempt>, std::vector<Pod>>> rounds;
  for (int round = 0; round < 4; ++round) {
    auto attempts = reference.play_round();
    rounds.emplace_back(std::move(attempts), round % 2 == 1 ? reference.bury() : std::vector<Pod>{});
  }
  REQUIRE(std::ranges::count(rounds.front().first, "", &naive::Attempt::node) > 0);

  for (const auto& [batch_size, explain] : {std::pair{1U, false}, {7U, true}, {64U, false}, {1000U, false}}) {
    CAPTURE(batch_size);
    Pipeline pipeline{objects, config, batch_size == 64 ? scan_scalar : fastest_kernel()};
    for (const auto& [expected, buried] : rounds) {
      const auto actual = pipeline.play_round(expected, batch_size, explain);
      const auto [mine, theirs] = std::ranges::mismatch(actual, expected);
      if (mine != actual.end()) REQUIRE(*mine == *theirs);
      for (const auto& victim : buried) pipeline.remove(victim);
    }
  }
}

TEST_CASE("the random clusters reach every rule that the reference has", "[core]") {
  std::string messages;
  std::size_t victims = 0;
  for (unsigned seed = 1; seed <= 3; ++seed) {
    naive::Reference reference{naive::random_cluster({seed}), {}};
    for (int round = 0; round < 2; ++round) {
      for (const auto& attempt : reference.play_round()) {
        messages += attempt.message;
        victims += attempt.victims.size();
      }
    }
  }
  CHECK(victims > 20);
  for (const auto* text :
       {"untolerated taint", "node affinity/selector", "free ports", "Too many pods", "Insufficient cpu",
        "missing required label", "spread constraints,", "match pod affinity rules", "match pod anti-affinity",
        "existing pods anti-affinity", "preemptionPolicy=Never", "a terminating pod", "No preemption victims"}) {
    INFO(text);
    CHECK(messages.find(text) != std::string::npos);
  }
}

}  // namespace

}  // namespace troupe::test

#include "core/explain/dry_run_tally.hpp"
#include "core/explain/result_annotations.hpp"
#include "tests/support/bench.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

AttemptRecord record_of(Bench& bench, PodBuilder probe) {
  const auto asking = probe.metadata("annotations: {troupe/explain: 'true'}").build();
  const auto decision = bench.decide(probe);
  return {asking, explain(bench.profile(), {*asking, bench.ledger}), decision.node, decision.message, "", ""};
}

nlohmann::json result(const Labels& annotations, std::string_view key) {
  return nlohmann::json::parse(annotations.get(cat(result_prefix, key)));
}

TEST_CASE("result annotations hold each filter up to the first failure, and raw and weighted scores", "[core]") {
  Bench bench{{node("tainted").taints("{key: a, effect: NoSchedule}"),
               node("disliked").taints("{key: a, effect: PreferNoSchedule}"), node("clean")}};
  const auto annotations = result_annotations(record_of(bench, pod("p").cpu(1)), {});
  CHECK(annotations.get(cat(result_prefix, "selected-node")) == "clean");
  CHECK(result(annotations, "filter-result")["tainted"] ==
        from_yaml("NodeUnschedulable: passed, NodeName: passed, TaintToleration: 'node(s) had untolerated taint(s)'"));
  CHECK(result(annotations, "prefilter-result-status")["NodePorts"] == nlohmann::json(std::string{}));
  CHECK(result(annotations, "score-result")["disliked"]["TaintToleration"] == "1");
  CHECK(result(annotations, "finalscore-result")["clean"]["TaintToleration"] == "300");
  CHECK(result(annotations, "bind-result") == from_yaml("DefaultBinder: success"));
}

TEST_CASE("result annotations never pass the limit: history goes first, and the chosen node last", "[core]") {
  const int nodes = GENERATE(20, 2000);
  Bench bench{{}};
  for (int i = 0; i < nodes; ++i) bench.put(node(cat("n", i)).cpu(i + 1));
  const auto record = record_of(bench, pod("p").cpu(1));
  Labels annotations{{"own", std::string(100'000, 'x')}, {cat(result_prefix, "result-history"), "garbage"}};
  for (int attempt = 0; attempt < (nodes < 100 ? 30 : 2); ++attempt) {
    for (const auto& [key, value] : result_annotations(record, annotations)) annotations[key] = value;
  }
  std::size_t bytes = 0;
  for (const auto& [key, value] : annotations) bytes += key.size() + value.size();
  CHECK(bytes <= annotation_bytes);
  CHECK(bytes > annotation_bytes * 8 / 10);
  CHECK(result(annotations, "score-result").contains(record.node));
  CHECK((result(annotations, "result-history").size() > 1) == (nodes < 100));
}

TEST_CASE("a dry run tells another scheduler's binds apart", "[core]") {
  const Bench bench{{node("best").cpu(8), node("twin").cpu(8), node("small").cpu(2), node("tiny").cpu(0)}};
  DryRunTally tally;
  for (const auto* name : {"best", "twin", "small", "tiny", "unknown"})
    tally.add(SecondOpinion::on(bench.ledger, bench.profile(), *pod("p").cpu(1).build(), name));
  CHECK(tally.counts == std::array<std::uint64_t, 4>{1, 1, 1, 2});
  CHECK(tally.points_lost > 0);
  CHECK_THAT(tally.misfits.front().text(), Contains("Insufficient cpu"));
}

}  // namespace

}  // namespace troupe::test

#include "core/ledger/fair_share.hpp"
#include "core/status/queue_reporter.hpp"
#include "tests/support/bench.hpp"
#include "tests/support/queues.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("a pool is divided by weight, between guarantee and demand", "[core]") {
  struct Row {
    std::string rule;
    std::int64_t pool;
    std::vector<Claimant> claimants;
    std::vector<std::int64_t> shares;
  };
  for_rows<Row>({{"by weight, rounded down", 10, {{1, 0, 99}, {2, 0, 99}}, {3, 6}},
                 {"what one does not ask for goes to the rest", 10, {{1, 0, 2}, {1, 0, 99}}, {2, 8}},
                 {"an idle guarantee is kept", 10, {{1, 4, 0}, {1, 0, 99}}, {4, 6}},
                 {"a guarantee above its part", 10, {{1, 8, 99}, {3, 0, 99}}, {8, 2}},
                 {"guarantees above the pool", 5, {{1, 4, 9}, {1, 4, 9}, {1, 0, 9}}, {4, 4, 0}},
                 {"enough for all", 10, {{1, 0, 1}, {9, 0, 2}}, {1, 2}},
                 {"no overflow",
                  max_amount,
                  {{INT32_MAX, 0, max_amount}, {INT32_MAX, 0, max_amount}},
                  {max_amount / 2, max_amount / 2}}},
                [](const Row& row) { CHECK(divide_by_weight(row.pool, row.claimants) == row.shares); });
}

QueueReport report_of(const Bench& bench, const std::string& name) {
  auto& tree = bench.ledger.queues().tree();
  tree.update_shares();
  return report_on(tree, tree.nodes().at(name));
}

TEST_CASE("fair shares come down the tree, and leave out pods in no queue", "[core]") {
  const Bench bench{{node("n1").cpu(22), pod("outsider").cpu(2).on("n1"), queue("org", "weight: 3"), queue("other"),
                     queue("a", "parent: org, deserved: {cpu: 5}"), queue("b", "parent: org"),
                     lone_pod("pa", "a").cpu(2).on("n1"), lone_pod("pb", "b").cpu(50),
                     lone_pod("po", "other").cpu(50)}};
  for (const auto& [name, cores] : {std::pair{"org", 15}, {"other", 5}, {"a", 5}, {"b", 13}}) {
    CAPTURE(name);
    CHECK(report_of(bench, name).fair.get("cpu") == cores * 1000);
  }
  CHECK(report_of(bench, "org").usage.allocated == Amounts{{"cpu", 2000}, {"pods", 1}});
}

TEST_CASE("a Queue that contradicts itself or the tree is mended, and says how", "[core]") {
  const Bench bench{{queue("orphan", "parent: gone"), queue("a", "parent: b"), queue("b", "parent: a"),
                     queue("below", "parent: a"),
                     queue("greedy", "capability: {cpu: 2}, guarantee: {resource: {cpu: 3}}")}};
  CHECK_THAT(report_of(bench, "orphan").fault, Contains("does not exist"));
  CHECK_THAT(report_of(bench, "a").fault, Contains("its own ancestor"));
  CHECK(report_of(bench, "b").parent == "root");
  CHECK(report_of(bench, "below").parent == "a");
  CHECK(report_of(bench, "below").fault.empty());
  CHECK(report_of(bench, "greedy").fault == "its guarantee of cpu is cut to its capability");
}

TEST_CASE("a pod's queue is the one that it, its namespace or the default names", "[core]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
    std::string queue;
  };
  const auto redirect =
      object(Kind::name_space, "default", "metadata: {annotations: {scheduling.volcano.sh/queue-name: team}}");
  for_rows<Row>({{"no default Queue", {pod("p")}, ""},
                 {"a default Queue that comes later", {pod("p"), queue("default")}, "default"},
                 {"its own annotation", {queue("default"), lone_pod("p", "own"), redirect}, "own"},
                 {"its namespace's", {pod("p"), redirect}, "team"},
                 {"a critical pod", {queue("default"), pod("p").spec("priorityClassName: system-node-critical")}, ""}},
                [](const Row& row) {
                  const Bench bench{row.objects};
                  const auto* own = Workload{*bench.ledger.find_pod("p")}.queue();
                  CHECK((own ? own->name : "") == row.queue);
                });
}

}  // namespace

}  // namespace troupe::test

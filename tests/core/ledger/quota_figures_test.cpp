#include <random>
#include <ranges>

#include "core/status/quota_reports.hpp"
#include "tests/reference/quota_reference.hpp"
#include "tests/support/bench.hpp"
#include "tests/support/quotas.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

void resources(Ledger& ledger, const std::vector<Object>& objects) {
  Changes changes;
  ledger.apply(ClusterAccess{}, changes);
  for (const auto& each : objects) ledger.apply(ObjectChange{each}, changes);
}

std::int64_t figure_of(const Ledger& ledger, std::string_view name, Figure figure, std::string_view resource = "cpu") {
  return figures_of(ledger.quotas(), *ledger.quotas().tree()->find(name))
      .at(static_cast<std::size_t>(figure))
      .get(resource);
}

TEST_CASE("runtimes follow the rules of the share-out", "[core]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
    std::int64_t a;
    std::int64_t b;
    std::string args;
  };
  const auto a = quota("a", "cpu: 4", "cpu: 10");
  const auto b = quota("b", "cpu: 6", "cpu: 10");
  const auto tree =
      quota("b", "cpu: 3", "cpu: 99",
            R"(labels: {Q/tree-id: t, Q/is-root: 'true'}, annotations: {Q/total-resource: '{"cpu":"3"}'})");
  for_rows<Row>(
      {{"idle min is lent", {a, b, wish("a", 10), wish("b", 3)}, 7000, 3000},
       {"unless it may not be",
        {a, quota("b", "cpu: 6", "cpu: 10", "labels: {Q/allow-lent-resource: 'false'}"), wish("a", 10)},
        4000,
        6000},
       {"by weight",
        {quota("a", "", "cpu: 10", R"(annotations: {Q/shared-weight: '{"cpu":"20"}'})"), quota("b", "", "cpu: 10"),
         wish("a", 10), wish("b", 10)},
        6667,
        3333},
       {"the default quota's use comes off, and mins scale",
        {a, b, wish("a", 10), wish("b", 10), pod("plain").cpu(5).on("n1")},
        2000,
        3000},
       {"without scaling",
        {a, b, wish("a", 10), wish("b", 10), pod("plain").cpu(5).on("n1")},
        4000,
        6000,
        "enableMinQuotaScale: false"},
       {"what is in use is guaranteed",
        {a, quota("b", "", "cpu: 10"), wish("a", 10), quota_pod("p", "b", 6).on("n1")},
        4000,
        6000,
        "featureGates: {ElasticQuotaGuaranteeUsage: true}"},
       {"overhead counts", {a, b, quota_pod("p", "a", 1).spec("overhead: {cpu: 1}")}, 2000, 0},
       {"unless it is ignored",
        {a, b, quota_pod("p", "a", 1).spec("overhead: {cpu: 1}")},
        1000,
        0,
        "featureGates: {ElasticQuotaIgnorePodOverhead: true}"},
       {"another tree takes its total", {a, tree, wish("a", 10), wish("b", 10)}, 7000, 3000},
       {"unless there are no trees", {a, tree, wish("a", 10)}, 10000, 0, "featureGates: {MultiQuotaTree: false}"},
       {"a detached quota gets nothing",
        {a, quota("b", "cpu: 6", "cpu: 10", "labels: {Q/parent: b}"), wish("a", 10), wish("b", 6)},
        10000,
        0},
       {"weights do not overflow",
        {quota("a", "", "cpu: 9E"), quota("b", "", "cpu: 9E"), wish("a", 10), wish("b", 10)},
        5000,
        5000}},
      [](const Row& row) {
        Ledger ledger{{.quota = quota_config(row.args).quota}};
        auto objects = row.objects;
        objects.push_back(node("n1").cpu(10));
        resources(ledger, objects);
        CHECK(figure_of(ledger, "a", Figure::runtime) == row.a);
        CHECK(figure_of(ledger, "b", Figure::runtime) == row.b);
      });
}

TEST_CASE("a quota that upstream's webhook would refuse is mended, and says how", "[core]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
  };
  const auto child = quota("c", "cpu: 2", "cpu: 2", "labels: {Q/parent: q}");
  for_rows<Row>({{"is negative", {quota("q", "cpu: -1", "cpu: 1")}},
                 {"above its max", {quota("q", "cpu: 2", "cpu: 1")}},
                 {"its max does not", {quota("q", "memory: 2", "cpu: 1")}},
                 {"shared-weight is not valid", {quota("q", "", "cpu: 1", "annotations: {Q/shared-weight: '[1'}")}},
                 {"does not exist", {quota("q", "", "cpu: 1", "labels: {Q/parent: gone}")}},
                 {"lacks the label is-parent", {quota("q", "cpu: 2", "cpu: 2"), child}},
                 {"adds up to more", {quota("q", "cpu: 1", "cpu: 2", "labels: {Q/is-parent: 'true'}"), child}},
                 {"lists the namespace",
                  {quota("a", "", "", R"(annotations: {Q/namespaces: '["x"]'})"),
                   quota("q", "", "", R"(annotations: {Q/namespaces: '["x"]'})")}}},
                [](const Row& row) {
                  Ledger ledger;
                  resources(ledger, row.objects);
                  const auto faults = report_on(ledger.quotas(), *ledger.quotas().tree()->find("q")).faults;
                  REQUIRE(faults.size() == 1);
                  CHECK_THAT(faults.front(), Contains(row.rule));
                });
}

TEST_CASE("the args of ElasticQuota are checked", "[core]") {
  CHECK_THROWS_WITH(quota_config("delayEvictTime: -1s"), Contains("profiles[0].pluginConfig[0].args.delayEvictTime"));
  CHECK_THROWS_WITH(quota_config("defaultQuotaGroupMax: {cpu: -1}"), Contains("defaultQuotaGroupMax.cpu"));
  CHECK_THROWS_WITH(quota_config("featureGates: {MultiQuotaTre: true}"), Contains("MultiQuotaTre"));
  CHECK(quota_config("systemQuotaGroupMax: {cpu: '1844674407370955161'}").quota.system_max.get("cpu") == max_amount);
  CHECK_NOTHROW(profile_with("plugins: {preFilter: {enabled: [{name: ElasticQuota}]}}"));
}

/// Quotas, nodes and pods with few names, so that each is often changed, deleted and made again.
Object random_quota_object(std::mt19937& random) {
  const auto below = [&](unsigned count) { return static_cast<int>(random() % count); };
  if (below(12) == 0) return node(cat("n", below(3))).has(cat("cpu: ", below(30), ", memory: ", below(64), "Gi"));
  if (below(6) == 0) {
    const int number = below(8);
    auto labels = below(4) == 0 ? std::string{"Q/allow-lent-resource: 'false', "} : "";
    // Mostly a tree, and now and then a cycle.
    if (number > 1) labels += cat("Q/parent: q", below(below(9) == 0 ? 8 : number));
    auto annotations = below(2) == 0 ? cat(R"(Q/shared-weight: '{"cpu": )", below(4), "}', ") : "";
    if (number == 3 && below(2) == 0) annotations += R"(Q/namespaces: '["default"]')";
    const auto min = cat("cpu: ", below(8));
    const auto max = cat("cpu: ", 5 + below(30));
    return quota(cat("q", number), min, below(4) == 0 ? max : max + ", memory: 40Gi",
                 cat("labels: {", labels, "}, annotations: {", annotations, "}"));
  }
  auto made = pod(cat("p", below(40)));
  made.requests(cat("cpu: ", below(6000), "m"));
  made.requests(cat("memory: ", below(9), "Gi"));
  if (below(6) > 0) made = in_quota(made, cat("q", below(9)));
  if (below(4) == 0) made = pinned(made);
  if (below(2) == 0) made.on("n0");
  if (below(10) == 0) made.status("phase: Succeeded");
  if (below(10) == 0) made.metadata("deletionTimestamp: '2025-01-01T00:00:00Z'");
  return made;
}

TEST_CASE("after any order of events the figures equal a computation from scratch", "[core]") {
  const auto seed = GENERATE(range(1U, 25U));
  std::mt19937 random{seed};
  const QuotaArgs args{
      .scales_min = seed % 5 != 0, .guarantees_usage = seed % 3 == 0, .ignores_terminating = seed % 4 == 0};
  Ledger ledger{{.quota = args}};
  resources(ledger, {});
  std::map<std::string, Object> objects;
  std::int64_t runtimes = 0;
  for (int event = 0; event < 250; ++event) {
    const ObjectChange change{random_quota_object(random), random() % 6 == 0};
    Changes changes;
    ledger.apply(change, changes);
    objects.insert_or_assign(key_of(change.object), change.object);
    if (change.removed) objects.erase(key_of(change.object));
    if (random() % 3 == 0) continue;

    const auto values = std::views::values(objects);
    for (const auto* resource : {"cpu", "memory"}) {
      for (const auto& [name, expected] : naive::quota_figures({values.begin(), values.end()}, args, resource)) {
        std::vector<std::int64_t> actual;
        for (const auto& list : figures_of(ledger.quotas(), *ledger.quotas().tree()->find(name)))
          actual.push_back(list.get(resource));
        if (actual != expected)
          FAIL(cat("seed ", seed, ", event ", event, ", ", name, " ", resource, ": ")
               << Catch::Detail::stringify(std::vector{actual, expected}));
        runtimes += actual.at(1) > 0 ? 1 : 0;
      }
    }
  }
  CHECK(runtimes > 20);
}

}  // namespace

}  // namespace troupe::test

#include "core/model/names.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("quantities are read exactly", "[core]") {
  struct Row {
    std::string rule;
    std::int64_t millis;
    std::int64_t units;
  };
  for_rows<Row>({{"0.5", 500, 1},
                 {".5", 500, 1},
                 {"5.", 5000, 5},
                 {"+1", 1000, 1},
                 {"010", 10'000, 10},
                 {"1.5e3", 1'500'000, 1500},
                 {"1e-3", 1, 1},
                 {"1.1Ki", 1'126'400, 1127},
                 {"100u", 1, 1},
                 {"0.1n", 1, 1},
                 {"1.2345", 1235, 2},
                 {"1E", max_amount, 1'000'000'000'000'000'000},
                 {"8Ei", max_amount, max_amount},
                 {"1e999999999999", max_amount, max_amount}},
                [](const Row& row) {
                  const auto quantity = Quantity::parse(row.rule).value();
                  CHECK(quantity.millis() == row.millis);
                  CHECK(quantity.units() == row.units);
                });
  for (const auto* text : {"", "1K", "1ki", "4GB", "1 Gi", "1e3Ki", "1e1.5", "0x10", "1_000"}) {
    INFO(text);
    CHECK_FALSE(Quantity::parse(text));
  }
}

TEST_CASE("quantities are spelt as briefly as is exact", "[core]") {
  for (const auto& [written, spelt] : {std::pair{"1000m", "1"},
                                       {"0.5", "500m"},
                                       {"1024Mi", "1Gi"},
                                       {"1.5Gi", "1536Mi"},
                                       {"129e6", "129M"},
                                       {"-1.17Ei", "-1348918160390010961920m"}}) {
    CHECK(Quantity::parse(written)->text() == spelt);
  }
}

TEST_CASE("a pod's demand follows Kubernetes' rules", "[core]") {
  struct Row {
    std::string rule;
    PodBuilder pod;
    std::int64_t cpu;
    std::int64_t padded_cpu;
  };
  const auto init = [](std::string_view first, std::string_view second) {
    return pod("p").cpu(1).spec(cat("initContainers: [{name: a, resources: {requests: {cpu: 2}}, ", first,
                                    "}, {name: b, resources: {requests: {cpu: 3}}, ", second, "}]"));
  };
  const auto resized = [](std::string_view more) {
    return pod("p").cpu(4).status(cat("containerStatuses: [{name: main, resources: {requests: {cpu: 2}}}], ", more));
  };
  for_rows<Row>(
      {{"no request is padded", pod("p"), 0, 100},
       {"an explicit zero is not", pod("p").cpu(0), 0, 0},
       {"init containers count as a maximum", init("", ""), 3000, 3000},
       {"a sidecar adds to what starts after it", init("restartPolicy: Always", ""), 5000, 5000},
       {"and not to what ran before it", init("", "restartPolicy: Always"), 4000, 4000},
       {"overhead is added", pod("p").cpu(1).spec("overhead: {cpu: 250m}"), 1250, 1250},
       {"a pod-level request replaces the sum", pod("p").cpu(1).spec("resources: {requests: {cpu: 3}}"), 3000, 3000},
       {"a resize counts the larger side", resized(""), 4000, 4000},
       {"unless it is infeasible",
        resized("conditions: [{type: PodResizePending, status: 'True', reason: Infeasible}]"), 2000, 2000}},
      [](const Row& row) {
        CHECK(row.pod.build()->demand->requests.get("cpu") == row.cpu);
        CHECK(row.pod.build()->demand->padded_cpu == row.padded_cpu);
      });
}

TEST_CASE("requirements treat missing and odd labels as Kubernetes does", "[core]") {
  struct Row {
    std::string rule;
    Requirement requirement;
    bool matches;
  };
  using enum Operator;
  for_rows<Row>({{"In needs the label", {"absent", in, {""}}, false},
                 {"NotIn matches a missing label", {"absent", not_in, {"x"}}, true},
                 {"Exists", {"size", exists}, true},
                 {"DoesNotExist", {"size", does_not_exist}, false},
                 {"Gt compares numbers, not text", {"size", greater, {"9"}}, true},
                 {"Lt is strict", {"size", less, {"10"}}, false},
                 {"Gt fails on other text", {"name", greater, {"0"}}, false}},
                [](const Row& row) {
                  CHECK(Selector{{row.requirement}}.matches({{"size", "10"}, {"name", "x"}}) == row.matches);
                });
  CHECK_FALSE(NodeTerm{}.matches("n1", {}));
}

TEST_CASE("users' text cannot forge a line or break a character", "[core]") {
  CHECK(printable("a\nb\x1b[0m") == R"(a\x0ab\x1b[0m)");
  CHECK(json_string("a\"\\\n") == R"("a\"\\\u000a")");
  CHECK(truncated("aé", 2) == "a");
}

TEST_CASE("near misses are slips, not other words", "[core]") {
  CHECK(is_near_miss("resouces", "resources"));
  CHECK(is_near_miss("node_selector", "nodeSelector"));
  CHECK_FALSE(is_near_miss("resourceClaims", "resources"));
}

TEST_CASE("names, times and delays", "[core]") {
  CHECK(is_object_name("web-0.a"));
  CHECK_FALSE(is_object_name("Web"));
  CHECK_FALSE(is_qualified_name("a/b/c"));
  CHECK(format_time(parse_time("2025-01-31T13:00:00+01:00").value()) == "2025-01-31T12:00:00Z");
  CHECK(parse_duration("1m30s") == 90s);
  CHECK(doubling_delay(1s, 10s, 3) == 4s);
  CHECK(doubling_delay(1s, 10s, 1000) == 10s);
}

TEST_CASE("the interner shares equal values and forgets unused ones", "[core]") {
  Interner<std::string> intern;
  const auto kept = intern("kept");
  for (int i = 0; i < 10'000; ++i) intern(cat(i));
  CHECK(intern("kept").get() == kept.get());
  CHECK(intern.size() < 3000);
}

}  // namespace

}  // namespace troupe::test

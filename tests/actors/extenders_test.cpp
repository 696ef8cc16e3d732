#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

/// Two nodes, and an extender for the pods that ask for a.io/share.
struct Extended {
  explicit Extended(std::string_view settings, const std::vector<Object>& objects = {}) {
    for (const auto& each : objects) world.put(each);
    world.start({config_with(
        cat("leaderElection: {leaderElect: false}, extenders: [{urlPrefix: 'http://x', nodeCacheCapable: true, "
            "managedResources: [{name: a.io/share, ignoredByScheduler: true}], ",
            settings, "}]"))});
    world.run_for();
  }

  FakeTransport& link() { return *world.extenders.at("http://x"); }

  /// Returns the request's body.
  nlohmann::json answer(std::string_view verb, std::string body, int status = 200) {
    REQUIRE(link().find(verb));
    auto request = nlohmann::json::parse(link().find(verb)->body);
    link().reply(verb, {.status = status, .body = std::move(body)});
    world.run_for();
    return request;
  }

  World world{{node("n1"), node("n2")}};
};

PodBuilder managed(const std::string& name) { return pod(name).requests("cpu: 1, a.io/share: 1"); }

TEST_CASE("an extender filters and scores its pods one at a time, and delays no others", "[actors]") {
  Extended test{"filterVerb: filter, prioritizeVerb: score, weight: 2",
                {managed("first"), managed("second"), pod("plain")}};
  CHECK(test.world.node_of("plain") == "n1");
  CHECK(test.link().open.size() == 1);
  const auto request = test.answer("filter", R"({"nodenames": ["n1", "n2"]})");
  CHECK(request["Pod"]["metadata"]["name"] == "first");
  CHECK(request["NodeNames"] == nlohmann::json{"n1", "n2"});
  test.answer("score", R"([{"Host": "n1", "Score": 1}])");
  CHECK(test.world.node_of("first") == "n1");

  test.answer("filter", R"({"NodeNames": ["n1"]})");
  CHECK(test.world.node_of("second") == "n1");
}

TEST_CASE("what an extender refuses is in the message, and is asked about again", "[actors]") {
  Extended test{"filterVerb: filter", {managed("p")}};
  test.answer("filter", R"({"FailedNodes": {"n1": "no share left"}, "FailedAndUnresolvableNodes": {"n2": "no card"}})");
  CHECK_THAT(test.world.message_of("p"),
             Catch::StartsWith("0/2 nodes are available: 1 no card, 1 no share left. preemption:"));
  CHECK(test.link().open.empty());
  test.world.run_for(1s);
  test.answer("filter", R"({"NodeNames": ["n2"]})");
  CHECK(test.world.node_of("p") == "n2");
}

TEST_CASE("a failing extender fails the attempt unless it is ignorable", "[actors]") {
  const auto [status, body, cause] =
      GENERATE(table<int, std::string, std::string>({{500, "", "HTTP 500"},
                                                     {200, "<html>", "not JSON"},
                                                     {200, R"({"Error": "broken"})", "broken"},
                                                     {200, R"({"NodeNames": ["n9"]})", "was not sent"},
                                                     {200, R"({"NodeNames": 3})", "must be a list"}}));
  Extended strict{"filterVerb: filter", {managed("p")}};
  strict.answer("filter", body, status);
  CHECK(strict.world.reason_of("p") == "SchedulerError");
  CHECK_THAT(strict.world.message_of("p"),
             Contains("failed filter with the extender at http://x: ") && Contains(cause));

  Extended lenient{"filterVerb: filter, ignorable: true", {managed("p")}};
  lenient.answer("filter", body, status);
  CHECK(lenient.world.node_of("p") == "n1");
}

TEST_CASE("an extender's answer is checked against what happened meanwhile", "[actors]") {
  Extended test{"filterVerb: filter", {managed("p"), managed("next")}};
  SECTION("the kept node is full") {
    test.world.put(pod("hog").cpu(4).on("n1"));
    test.world.put(node("n3"));
    test.answer("filter", R"({"NodeNames": ["n1"]})");
    CHECK(test.answer("filter", R"({"NodeNames": ["n3"]})")["NodeNames"] == nlohmann::json{"n2", "n3"});
    CHECK(test.world.node_of("p") == "n3");
  }
  SECTION("the pod is gone, and its turn with it") {
    test.world.remove(pod("p"));
    test.world.run_for();
    test.answer("filter", R"({"NodeNames": ["n1"]})");
    test.answer("filter", R"({"NodeNames": ["n2"]})");
    CHECK(test.world.node_of("next") == "n2");
  }
}

TEST_CASE("an extender has its say on victims", "[actors]") {
  Extended test{"preemptVerb: preempt",
                {pod("cheap").cpu(4).on("n1"), pod("dear").cpu(4).on("n2").priority(1), managed("p").priority(9)}};
  SECTION("it picks") {
    const auto request = test.answer("preempt", R"({"NodeNameToMetaVictims": {"n2": {"Pods": [{"UID": "dear"}]}}})");
    CHECK(request["NodeNameToMetaVictims"]["n1"]["Pods"][0]["UID"] == "cheap");
    test.world.run_for(1min);
    CHECK(test.world.node_of("p") == "n2");
    CHECK(test.world.has_pod("cheap"));
  }
  SECTION("it picks none, or a pod that is not there") {
    test.answer("preempt", GENERATE("{}", R"({"NodeNameToMetaVictims": {"n2": {"Pods": [{"UID": "cheap"}]}}})"));
    CHECK_THAT(test.world.message_of("p"), Contains("no candidate node for preemption"));
    CHECK(test.world.cluster.evictions().empty());
  }
}

}  // namespace

}  // namespace troupe::test

#include "tests/support/kube_bench.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

/// It follows no kind that needs discovery.
struct Reflecting : KubeBench {
  Reflecting() : KubeBench{{.qps = -1}, {.pods = false, .queues = false, .quota = false}} {}
};

std::string pod_changes(KubeBench& kube) {
  std::vector<std::string> changes;
  for (const auto& [object, removed] : kube.client.mirror.cache.take_changes())
    changes.push_back(cat(removed ? "-" : "+", as<Pod>(object)->uid));
  return join(changes, " ");
}

TEST_CASE("a paged list counts only once it is whole", "[adapters]") {
  Reflecting kube;
  kube.list("pods", {pod("a").json()}, "a+b");
  CHECK(kube.is_open("/pods?limit=500&continue=a%2Bb"));
  CHECK(kube.client.mirror.cache.list(Kind::pod).empty());
  SECTION("a passing failure repeats the page") {
    kube.reply("/pods?limit", {.status = 429, .retry_after = 9s});
    kube.pass(8s);
    CHECK_FALSE(kube.is_open("/pods"));
    kube.pass(1s);
    kube.sync({pod("b").json()});
    CHECK(kube.client.mirror.cache.list(Kind::pod).size() == 2);
  }
  SECTION("an expired token starts over") {
    kube.reply("/pods?limit", 410);
    kube.pass(2s);
    kube.sync({pod("b").json()});
    CHECK(kube.client.mirror.cache.list(Kind::pod).size() == 1);
  }
  CHECK(kube.client.synced());
}

TEST_CASE("a watch resumes where it was, and lists again when it cannot", "[adapters]") {
  Reflecting kube;
  kube.sync({pod("a").json(), pod("b").json()});
  kube.client.mirror.cache.replay();
  for (const char byte : nlohmann::json{{"type", "ADDED"}, {"object", at_version(pod("c"), 11)}}.dump() + "\n")
    kube.stream({byte});
  kube.watch("MODIFIED", at_version(pod("c").metadata("annotations: {unread: x}"), 12));
  kube.watch("BOOKMARK", {{"metadata", {{"resourceVersion", "20"}}}});
  CHECK(pod_changes(kube) == "+c");
  kube.pass(11s);
  kube.reply("/pods?watch", {.error = "connection reset"});
  REQUIRE(kube.is_open("resourceVersion=20&"));

  kube.stream(GENERATE(R"({"type": "ERROR", "object": {"code": 410}})", "<html>") + std::string{"\n"});
  kube.pass(30s);
  kube.list("pods", {pod("a").metadata("uid: reborn").json(), pod("c").json()});
  CHECK(pod_changes(kube) == "-b -a +reborn");
}

TEST_CASE("a warm cache is not trusted until it has caught up with the server", "[adapters]") {
  Reflecting kube;
  kube.sync({pod("a").json()});
  kube.client.catch_up(kube.now);
  kube.pass({});
  for (const auto& kind : built_in_kinds()) {
    if (kind.kind != Kind::pod) kube.list(kind.plural, {});
  }
  kube.reply("/pods?limit", 200, from_yaml("metadata: {resourceVersion: '30', continue: more}, items: []"));
  REQUIRE(kube.is_open("resourceVersion=10&"));
  kube.watch("ADDED", at_version(pod("b"), 20));
  CHECK_FALSE(kube.client.synced());

  SECTION("the watch reaches the version of the list") {
    kube.watch("ADDED", at_version(pod("c"), 30));
    CHECK(kube.client.synced());
  }
  SECTION("a whole watch has nothing to tell") {
    for (int watches = 0; watches < 2; ++watches) {
      CHECK_FALSE(kube.client.synced());
      kube.pass(1s);
      kube.reply("/pods?watch", {.status = 200});
    }
    CHECK(kube.client.synced());
  }
  CHECK(kube.client.mirror.cache.find(Kind::pod, "default/a"));
}

TEST_CASE("an unreadable pod gets one warning, and keeps its room", "[adapters]") {
  Reflecting kube;
  const auto odd = pod("odd").cpu(2).on("n1").spec("tolerations: [{key: a, operator: Future}]");
  kube.sync({odd.json(), pod("fine").json()});
  kube.watch("MODIFIED", at_version(odd, 11));
  CHECK(kube.client.mirror.warnings.size() == 1);
  CHECK(kube.client.mirror.cache.get<Pod>(Kind::pod, "default/odd")->demand->requests.get("cpu") == 2000);
  CHECK(kube.client.mirror.cache.list(Kind::pod).size() == 2);
}

TEST_CASE("a forbidden kind holds up scheduling only if troupe cannot do without it", "[adapters]") {
  const auto forbidden = GENERATE(Kind::node, Kind::claim);
  Reflecting kube;
  for (const auto& kind : built_in_kinds()) {
    if (kind.kind != forbidden) kube.list(kind.plural, {});
  }
  const auto request = cat("/", info_of(forbidden).plural, "?limit");
  kube.keep_failing(request, 403, 1s);
  CHECK_FALSE(kube.client.synced());
  kube.keep_failing(request, 403, 10s);
  CHECK(kube.client.synced() == (forbidden == Kind::claim));
  CHECK(kube.client.mirror.cache.access.hidden == (forbidden == Kind::claim ? bit_of(Kind::claim) : 0));
  kube.wait_for(request);
  kube.list(info_of(forbidden).plural, {});
  CHECK(kube.client.synced());
  CHECK(kube.client.mirror.cache.access.hidden == 0);
}

TEST_CASE("after one kind's gap, nothing is bound until every kind has caught up", "[adapters]") {
  Reflecting kube;
  kube.sync();
  kube.stream(R"({"type": "ERROR", "object": {"code": 410}})" + std::string{"\n"});
  kube.list("pods", {pod("p").json()});
  CHECK_FALSE(kube.client.synced());
  kube.client.write({{{pod("p").build(), "n1"}}}, kube.now);
  for (const auto& kind : built_in_kinds()) {
    CHECK_FALSE(kube.is_open("/binding"));
    if (kind.kind != Kind::pod) kube.list(kind.plural, {});
  }
  CHECK(kube.client.synced());
  CHECK_FALSE(kube.is_open("/binding"));
  CHECK(kube.client.take_results().binds.at(0).detail == R"(node "n1" is gone)");
}

TEST_CASE("a watch that has gone silent is given up within 45 s, and its kind is not trusted", "[adapters]") {
  Reflecting kube;
  kube.sync();
  CHECK(kube.transport.find("/pods?watch")->timeout <= 45s);
  kube.pass(45s);
  kube.reply("/pods?watch", {.error = "timed out", .timed_out = true});
  CHECK_FALSE(kube.client.synced());
}

}  // namespace

}  // namespace troupe::test

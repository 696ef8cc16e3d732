#include "tests/support/kube_bench.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

constexpr std::string_view volcano_group = "/apis/scheduling.volcano.sh/v1beta1";

/// A server on which only Volcano's Queues and PodGroups may be served.
struct Discovering : KubeBench {
  Discovering() : KubeBench{{.qps = -1}, {}} {
    sync();
    list("jobs", {});
  }

  /// For so long, Volcano's group answers with the status, and all others with 404.
  void answer_polls(int status, Duration time) {
    for (const auto end = now + time; now < end; pass(100ms)) {
      for (const auto& [id, request] : std::map{transport.open}) {
        if (!request.path.starts_with("/apis/") || std::ranges::count(request.path, '/') != 3) continue;
        transport.reply(id, {.status = request.path == volcano_group ? status : 404,
                             .body = R"({"resources": [{"name": "queues"}, {"name": "podgroups"}]})"});
      }
    }
  }

  /// With one Queue.
  void install(const nlohmann::json& leases = from_yaml("items: []")) {
    answer_polls(200, 6s);
    reply("/leases", 200, leases);
    list("queues", {{{"metadata", {{"name", "a"}}}}});
    for (const auto* plural : {"podgroups", "priorityclasses"}) list(plural, {});
  }

  const ClusterAccess& access() const { return client.mirror.cache.access; }
  bool has_queue() const { return client.mirror.cache.find(Kind::queue, "a") != nullptr; }
  bool stands_back() const { return (access().yielded & bit_of(Kind::queue)) != 0; }
};

nlohmann::json leases_renewed_at(WallTime time) {
  return from_yaml(
      cat("items: [{metadata: {namespace: volcano-system}, spec: {holderIdentity: v, leaseDurationSeconds: 15, "
          "renewTime: '",
          format_micro_time(time), "'}}]"));
}

TEST_CASE("queues follow their CRDs", "[adapters]") {
  Discovering kube;
  kube.answer_polls(404, 1s);
  CHECK_FALSE(kube.client.synced());
  kube.answer_polls(404, 2s);
  CHECK(kube.client.synced());
  CHECK((kube.access().absent & bit_of(Kind::queue)) != 0);

  kube.install();
  CHECK(kube.client.synced());
  CHECK(kube.has_queue());

  kube.answer_polls(404, 10s);
  kube.keep_failing("/queues", 404, 10s);
  CHECK_FALSE(kube.has_queue());
  CHECK_FALSE(kube.is_open("/queues"));
}

TEST_CASE("no error at start makes troupe take a kind for absent", "[adapters]") {
  const auto [status, time] = GENERATE(table<int, Duration>({{429, 1min}, {403, 1min}, {503, 1min}, {404, 1500ms}}));
  CAPTURE(status);
  Discovering kube;
  kube.answer_polls(status, time);
  CHECK_FALSE(kube.client.synced());
  kube.install();
  CHECK(kube.has_queue());
}

TEST_CASE("a kind that was listed once keeps its objects through errors", "[adapters]") {
  const int status = GENERATE(403, 429, 500);
  CAPTURE(status);
  Discovering kube;
  kube.install();
  kube.answer_polls(404, 10s);
  kube.answer_polls(200, 6s);
  kube.keep_failing("/queues", status, 2min);
  CHECK(kube.has_queue());
  CHECK(kube.access().hidden == 0);
}

TEST_CASE("a kind whose CRD may have been installed again holds its pods until it is listed", "[adapters]") {
  Discovering kube;
  kube.install();
  kube.keep_failing("/queues", 404, 10s);
  CHECK(kube.access().hidden == bit_of(Kind::queue));
  kube.wait_for("/queues");
  kube.list("queues", {});
  CHECK(kube.access().hidden == 0);
}

TEST_CASE("queues stand back while Volcano's scheduler holds a Lease or runs", "[adapters]") {
  Discovering kube;
  SECTION("a Lease") {
    const auto renewed = kube.environment.date(kube.now + 6s);
    kube.install(leases_renewed_at(renewed));
    CHECK(kube.stands_back());
    kube.wait_for("/leases");
    kube.reply("/leases", 403);
    CHECK_FALSE(kube.is_open("/leases/volcano"));
    kube.pass(20s);
    kube.reply("/leases", 200, leases_renewed_at(renewed));
  }
  SECTION("a pod, since the default install has no Lease") {
    kube.install();
    auto scheduler = pod("v").on("n1").labels("app: volcano-scheduler");
    kube.watch("ADDED", at_version(scheduler, 11));
    CHECK_FALSE(kube.stands_back());
    kube.watch("ADDED", at_version(scheduler.metadata("namespace: volcano-system, uid: w"), 12));
    CHECK(kube.stands_back());
    kube.watch("DELETED", at_version(scheduler, 13));
  }
  CHECK_FALSE(kube.stands_back());
}

}  // namespace

}  // namespace troupe::test

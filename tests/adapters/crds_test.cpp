#include "tests/support/kube_bench.hpp"

namespace troupe::test {
namespace {

constexpr std::string_view volcano_group = "/apis/scheduling.volcano.sh/v1beta1";

/// Answers one round of polls, in which only Volcano's Queues and PodGroups may be served.
void answer_polls(KubeBench& kube, bool has_volcano) {
  for (int round = 0; round < 8; ++round) {
    for (const auto& [id, request] : std::map{kube.transport.open}) {
      if (!request.path.starts_with("/apis/") || std::ranges::count(request.path, '/') != 3) continue;
      const bool is_served = has_volcano && request.path == volcano_group;
      kube.transport.reply(id, {.status = is_served ? 200 : 404,
                                .body = R"({"resources": [{"name": "queues"}, {"name": "podgroups"}]})"});
    }
    kube.pass({});
  }
}

nlohmann::json leases_renewed_at(WallTime time) {
  return from_yaml(
      cat("items: [{metadata: {namespace: volcano-system}, spec: {holderIdentity: v, leaseDurationSeconds: 15, "
          "renewTime: '",
          format_micro_time(time), "'}}]"));
}

TEST_CASE("queues follow their CRDs, and stand back while Volcano holds its Lease", "[adapters]") {
  KubeBench kube{{.qps = -1}, {}};
  const auto& hidden = kube.client.mirror.cache.hidden;
  kube.sync();
  CHECK_FALSE(kube.client.synced());
  answer_polls(kube, false);
  CHECK(kube.client.synced());
  CHECK((hidden.absent & bit_of(Kind::queue)) != 0);

  kube.pass(5s);
  answer_polls(kube, true);
  const auto renewed = kube.environment.date(kube.now);
  kube.reply("/leases", 200, leases_renewed_at(renewed));
  CHECK((hidden.kinds & bit_of(Kind::queue)) != 0);
  CHECK_FALSE(kube.is_open("/queues"));

  kube.pass(20s);
  kube.reply("/leases", 200, leases_renewed_at(renewed));
  CHECK_FALSE(kube.client.synced());
  for (const auto* plural : {"queues", "podgroups", "priorityclasses"})
    kube.list(plural, {{{"metadata", {{"name", "a"}}}}});
  CHECK(kube.client.synced());
  CHECK(hidden.kinds == 0);

  answer_polls(kube, false);
  CHECK(kube.client.mirror.cache.list(Kind::queue).empty());
  CHECK_FALSE(kube.is_open("/queues"));
}

}  // namespace

}  // namespace troupe::test

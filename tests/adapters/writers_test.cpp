#include "tests/support/kube_bench.hpp"
#include "tests/support/storage.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

using BindOutcomes = std::vector<BindOutcome>;

struct Writing : KubeBench {
  explicit Writing(const ClientConfig& config = {.qps = -1})
      : KubeBench{config, {.pods = false, .queues = false, .quota = false}} {
    pass(1min);
    sync({at_version(pod("p"), 5), at_version(pod("victim").on("n1"), 6)});
  }

  void write(PodWrites writes) {
    client.write(std::move(writes), now);
    pass({});
  }

  BindOutcomes bind_outcomes() {
    BindOutcomes outcomes;
    for (const auto& result : client.take_results().binds) outcomes.push_back(result.outcome);
    return outcomes;
  }

  Binding binding{pod("p").build(), "n1"};
  Eviction eviction{pod("victim").on("n1").build(), "n1", pod("p").build(), "why"};
};

TEST_CASE("a bind whose reply is lost keeps its room until its outcome is certain", "[adapters]") {
  Writing kube;
  kube.write({{kube.binding}});
  CHECK(kube.body_of("POST /api/v1/namespaces/default/pods/p/binding")["metadata"]["uid"] == "p");
  kube.reply("/binding", {.error = "timed out"});
  CHECK(kube.bind_outcomes() == BindOutcomes{BindOutcome::unknown});
  CHECK(kube.client.unsettled().binds.size() == 1);
  kube.pass(1s);

  SECTION("the repeat conflicts, and the pod tells") {
    const auto [state, outcome] =
        GENERATE(table<PodBuilder, BindOutcome>({{pod("p").on("n1"), BindOutcome::bound},
                                                 {pod("p").on("n2"), BindOutcome::elsewhere},
                                                 {pod("p").metadata("uid: other"), BindOutcome::gone}}));
    kube.reply("/binding", 409);
    kube.reply("GET /api/v1/namespaces/default/pods/p", 200, state.json());
    CHECK(kube.bind_outcomes() == BindOutcomes{outcome});
  }
  SECTION("the watch tells first") {
    kube.watch("MODIFIED", at_version(pod("p").on("n1"), 11));
    kube.reply("/binding", 409);
    CHECK(kube.bind_outcomes() == BindOutcomes{BindOutcome::bound});
    CHECK(kube.client.unsettled().binds.empty());
  }
  SECTION("a refusal counts only once the first try can no longer land") {
    kube.reply("/binding", 403);
    CHECK(kube.bind_outcomes() == BindOutcomes{BindOutcome::unknown});
    kube.pass(2min);
    kube.reply("/binding", 403);
    CHECK(kube.bind_outcomes() == BindOutcomes{BindOutcome::refused});
  }
}

TEST_CASE("a bind that keeps failing is not retried in silence", "[adapters]") {
  Writing kube;
  kube.write({{kube.binding}});
  SECTION("a webhook's failure is a refusal") {
    kube.reply("/binding", 500, {{"message", R"(Internal error occurred: failed calling webhook "a.io")"}});
    const auto result = kube.client.take_results().binds.at(0);
    CHECK(result.outcome == BindOutcome::refused);
    CHECK_THAT(result.detail, Contains("a.io"));
  }
  SECTION("any other is told while it is tried") {
    kube.keep_failing("/binding", 503, 30s);
    CHECK_THAT(kube.client.take_results().binds.back().detail, Contains("503"));
    CHECK(kube.client.unsettled().binds.size() == 1);
  }
}

TEST_CASE("a troupe that may not bind evicts nothing", "[adapters]") {
  Writing kube;
  const auto answer = [&](bool allowed) {
    kube.wait_for("/selfsubjectaccessreviews");
    kube.reply("/selfsubjectaccessreviews", 201, {{"status", {{"allowed", allowed}}}});
  };
  kube.client.set_binds(true);
  answer(true);
  kube.pass(1min);
  kube.write({.evictions = {{kube.eviction}}});
  CHECK_FALSE(kube.is_open("/victim"));
  const bool may_bind = GENERATE(true, false);
  answer(may_bind);
  CHECK(kube.is_open("/victim") == may_bind);
  CHECK(kube.client.mirror.cache.access.may_bind == may_bind);
}

TEST_CASE("a failed bind by an extender is never made in its stead", "[adapters]") {
  Writing kube;
  kube.binding.by_extender = true;
  kube.write({{kube.binding}});
  CHECK(kube.client.binds.take_extender_binds().size() == 1);
  kube.client.binds.extender_replied(*kube.binding.pod, "timed out", 5s, kube.now);
  for (const auto wait : {0s, 5s}) {
    CHECK(kube.client.unsettled().binds.size() == 1);
    kube.client.take_results();
    kube.pass(wait);
    kube.reply("GET /api/v1/namespaces/default/pods/p", 200, pod("p").json());
  }
  CHECK(kube.bind_outcomes() == BindOutcomes{BindOutcome::refused});
  CHECK_FALSE(kube.is_open("/binding"));
}

TEST_CASE("a status is written once, for the version that it was made for", "[adapters]") {
  Writing kube;
  const StatusWrite status{pod("p").build(), {"Unschedulable", "full"}, "n1"};
  kube.write({.statuses = {status}});
  const auto patch = kube.body_of("PATCH /api/v1/namespaces/default/pods/p/status");
  CHECK(patch["metadata"]["resourceVersion"] == "5");
  CHECK(patch["status"]["nominatedNodeName"] == "n1");
  SECTION("a repeat is dropped") {
    kube.reply("/status", 200, at_version(pod("p"), 11));
    kube.write({.statuses = {status}});
    CHECK_FALSE(kube.is_open("/status"));
  }
  SECTION("it outlasts a short spell of 403") {
    kube.keep_failing("/status", 403, 6s);
    kube.wait_for("/status");
    CHECK(kube.is_open("/status"));
  }
  SECTION("a bind cancels its retry") {
    kube.reply("/status", 409);
    kube.write({{kube.binding}});
    kube.pass(1min);
    CHECK_FALSE(kube.is_open("/status"));
  }
}

TEST_CASE("a victim is marked and then deleted, by its UID", "[adapters]") {
  Writing kube;
  kube.write({.evictions = {{kube.eviction}}});
  CHECK(kube.body_of("DELETE")["dryRun"] == nlohmann::json::array({"All"}));
  kube.reply("DELETE", 200);
  CHECK(kube.body_of("/victim/status")["status"]["conditions"][0]["reason"] == "PreemptionByScheduler");
  kube.reply("/victim/status", 500);
  kube.pass(1s);
  kube.reply("/victim/status", 200);
  CHECK_FALSE(kube.body_of("DELETE").contains("dryRun"));
  CHECK(kube.body_of("DELETE")["preconditions"]["uid"] == "victim");
  const auto [status, outcome] = GENERATE(table<int, EvictionOutcome>({{200, EvictionOutcome::evicted},
                                                                       {404, EvictionOutcome::gone},
                                                                       {409, EvictionOutcome::gone},
                                                                       {403, EvictionOutcome::refused}}));
  kube.reply("DELETE", status, {{"reason", status == 404 ? "NotFound" : ""}});
  CHECK(kube.client.take_results().evictions.at(0).outcome == outcome);
  CHECK(kube.client.unsettled().evictions.size() == (status == 200 ? 1 : 0));
  kube.watch("DELETED", at_version(pod("victim"), 11));
  CHECK(kube.client.unsettled().evictions.empty());
}

TEST_CASE("no victim of a plan is marked until all may go, and none is deleted until all are marked", "[adapters]") {
  Writing kube;
  auto fellow = kube.eviction;
  fellow.victim = pod("fellow").on("n1").build();
  kube.write({.evictions = {{kube.eviction, fellow}}});
  kube.reply("/victim", 200);
  CHECK_FALSE(kube.is_open("/victim"));
  const auto outcomes = [&] {
    std::map<std::string, EvictionOutcome> by_name;
    for (const auto& result : kube.client.take_results().evictions)
      by_name[result.eviction.victim->name] = result.outcome;
    return by_name;
  };
  const decltype(outcomes()) called_off{{"fellow", EvictionOutcome::refused}, {"victim", EvictionOutcome::cancelled}};
  SECTION("a policy, or a webhook that is down, refuses one") {
    kube.keep_failing("/fellow", GENERATE(403, 422, 500), 10s);
    CHECK(outcomes() == called_off);
    CHECK_FALSE(kube.is_open("/victim"));
  }
  SECTION("all may go") {
    kube.reply("/fellow", 200);
    kube.reply("/victim/status", 200);
    CHECK_FALSE(kube.is_open("DELETE"));
    kube.reply("/fellow/status", 200);
    kube.reply("/fellow", 403);
    kube.reply("/victim", 200);
    CHECK(outcomes().at("victim") == EvictionOutcome::evicted);
  }
}

TEST_CASE("a bare 404 does not mean that an object is gone", "[adapters]") {
  const ObjectCall call{ObjectCall::Verb::read, object(Kind::queue, "q", "")};
  CHECK(read_object_reply(call, {.status = 404, .body = "404 page not found"}).outcome == ObjectReply::Outcome::failed);
  CHECK(read_object_reply(call, {.status = 404, .body = R"({"reason": "NotFound"})"}).outcome ==
        ObjectReply::Outcome::gone);
}

TEST_CASE("a volume that somebody else has just taken is not overwritten", "[adapters]") {
  Writing kube;
  auto& cache = kube.client.mirror.cache;
  cache.put({volume("v", 1), "7"});
  kube.write({.volumes = {{pod("p").build(), "n1", std::get<Shared<Claim>>(claim("c", 1)),
                           std::get<Shared<Volume>>(volume("v", 1))}}});
  CHECK(kube.body_of("PATCH /api/v1/persistentvolumes/v")["metadata"]["resourceVersion"] == "7");
  kube.reply("/persistentvolumes/v", 409);
  const std::string taker = GENERATE("c", "other");
  cache.put({volume("v", 1, "", cat("claimRef: {namespace: default, name: ", taker, "}")), "8"});
  kube.pass(1s);
  CHECK_FALSE(kube.is_open("/persistentvolumes/v"));
  CHECK(kube.client.take_results().volumes.size() == (taker == "c" ? 0 : 1));
}

TEST_CASE("no write starts without the permit, and a Lease never waits", "[adapters]") {
  Writing kube;
  kube.client.pump.permit_writes(kube.now);
  kube.client.leases.add({"kube-system", "troupe"}, [](const LeaseReply&) {});
  kube.write({{kube.binding}, {{kube.eviction}}});
  CHECK(kube.is_open("/leases/troupe"));
  CHECK_FALSE((kube.is_open("/binding") || kube.is_open("/victim")));
}

TEST_CASE("under the rate limit evictions take turns with binds, and events come last", "[adapters]") {
  Writing kube{{.qps = 1, .burst = 15}};
  kube.pass(1min);
  kube.pass(1min);
  kube.client.events.add({{&event::scheduled, pod("p")}}, kube.now);
  PodWrites writes;
  for (int i = 0; i < 30; ++i) {
    const auto each = pod(cat("p", i)).build();
    kube.client.mirror.cache.put({each});
    writes.binds.push_back({each, "n1"});
    writes.evictions.push_back({{each}});
  }
  kube.write(writes);
  const auto started = [&](std::string_view method) {
    return std::ranges::count_if(kube.transport.open, [&](const auto& entry) { return entry.second.method == method; });
  };
  const auto binds_before = started("POST");
  for (int i = 0; i < 2; ++i) kube.pass(1s);
  CHECK(started("POST") + started("DELETE") == 17);
  CHECK(started("POST") == binds_before + 1);
  CHECK_FALSE(kube.is_open("/events"));
}

}  // namespace

}  // namespace troupe::test

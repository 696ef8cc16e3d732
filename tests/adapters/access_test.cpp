#include "adapters/http/access.hpp"

#include "adapters/codec/redaction.hpp"
#include "adapters/kube/access_reviews.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("access needs a token off loopback, and no foreign Origin or Host", "[adapters]") {
  struct Row {
    std::string rule;
    AccessRules rules;
    Visit visit;
    int status;
  };
  const Scratch scratch;
  const AccessRules exposed{false, false, scratch.write("token", "secret\r\n")};
  const std::string route = "/api/v1/export";
  const auto owner = [] { return true; };
  for_rows<Row>(
      {{"loopback", {}, {route, "127.0.0.1:10260", {}, {}, owner}, 0},
       {"another user of the machine", {}, {route, "127.0.0.1:10260"}, 403},
       {"health for that user", {}, {"/healthz", "127.0.0.1:10260"}, 0},
       {"its own page", {}, {route, "[::1]:80", "http://[::1]:80", {}, owner}, 0},
       {"a rebound name", {}, {route, "127.0.0.1.example.com", {}, {}, owner}, 403},
       {"another port's page", {}, {route, "localhost:1", "http://localhost:2", {}, owner}, 403},
       {"a sandboxed page", {}, {route, "localhost", "null", {}, owner}, 403},
       {"health", exposed, {"/healthz", "troupe"}, 0},
       {"no token", exposed, {route, "troupe"}, 401},
       {"a part of the token", exposed, {route, "troupe", {}, "Bearer secre"}, 401},
       {"the token", exposed, {route, "troupe", {}, "Bearer secret"}, 0},
       {"no token file", {false}, {route, "troupe", {}, "Bearer "}, 401},
       {"a token file that has gone",
        {true, false, scratch.path() / "gone"},
        {route, "localhost", {}, "Bearer "},
        401}},
      [](const Row& row) { CHECK(judge_visit(row.rules, row.visit).denial.value_or(Denial{}).status == row.status); });
}

/// An API server that knows the token `good`, whose user may list pods in the namespace `lab`.
struct Reviewer {
  HttpReply answer(const HttpRequest& request) {
    const auto spec = nlohmann::json::parse(request.body).at("spec");
    ++(spec.contains("token") ? token_reviews : access_reviews);
    if (status != 201) return {.status = status, .body = request.body};
    nlohmann::json verdict{{"authenticated", false}};
    if (spec.value("token", "") == "good" && !is_revoked)
      verdict = {{"authenticated", true}, {"user", {{"username", "ada"}, {"groups", {"lab"}}}}};
    if (!spec.contains("token")) {
      const auto& asked = spec.at("resourceAttributes");
      verdict = {{"allowed", spec.at("groups").at(0) == asked.at("namespace") && asked.at("resource") == "pods"}};
    }
    return {.status = status, .body = to_body({{"status", verdict}})};
  }

  AccessVerdict visit(const std::string& path, const std::string& token, const std::string& method = "GET") const {
    return judge_visit(rules, {.path = path, .method = method, .troupe_token = token});
  }
  int status_of(const std::string& token) const {
    return visit("/api/v1/jobs", token).denial.value_or(Denial{}).status;
  }

  int status = 201;
  bool is_revoked = false;
  int token_reviews = 0;
  int access_reviews = 0;
  Instant now;
  AccessReviews reviews{[this](const HttpRequest& request) { return answer(request); }, [this] { return now; }};
  AccessRules rules{.is_loopback = false, .delegation = {&reviews, "troupe", "troupe"}};
};

TEST_CASE("a user of one namespace may use only the routes that filter for themselves", "[adapters]") {
  Reviewer server;
  const auto [denial, viewer] = server.visit("/api/v1/explain/lab/job/train", "good");
  CHECK(!denial);
  CHECK(viewer.user == "ada");
  CHECK(viewer.sees("lab"));
  CHECK(!(viewer.sees("other") || viewer.sees("") || viewer.sees_nodes || viewer.sees_config));
  for (const auto* path : {"/api/v1/export", "/api/v1/a-new-route", "/api/v1/queues-of-all", "/api/v1/jobs/all"})
    CHECK(server.visit(path, "good").denial.value_or(Denial{}).status == 403);
  CHECK(server.visit("/api/v1/jobs", "good", "POST").denial);
}

TEST_CASE("reviews are kept briefly, and fail closed", "[adapters]") {
  Reviewer server;
  CHECK(server.status_of("good") == 0);
  CHECK(server.status_of("bad") == 401);
  const auto asked = std::pair{server.token_reviews, server.access_reviews};
  server.is_revoked = true;
  CHECK(server.status_of("good") == 0);
  CHECK(server.status_of("bad") == 401);
  CHECK(std::pair{server.token_reviews, server.access_reviews} == asked);
  server.now += AccessReviews::answers_last;
  CHECK(server.status_of("good") == 401);

  server.status = 500;
  const auto denial = server.visit("/api/v1/jobs", "hunter2").denial.value_or(Denial{});
  CHECK(denial.status == 503);
  CHECK_THAT(denial.message, !Contains("hunter2"));
  const auto scrape = server.visit("/metrics", "hunter2");
  CHECK(!(scrape.denial || scrape.viewer.sees_all_namespaces));
  server.status = 403;
  CHECK(server.status_of("hunter2") == 401);
}

TEST_CASE("a flood of wrong tokens causes few reviews, and shuts out no known user", "[adapters]") {
  Reviewer server;
  CHECK(server.status_of("good") == 0);
  server.now += AccessReviews::answers_last;
  for (int i = 0; i < 5000; ++i) server.status_of(cat("guess-", i));
  CHECK(server.token_reviews == 1 + AccessReviews::burst);
  CHECK(server.status_of("another") == 429);
  CHECK(server.status_of("good") == 0);
}

TEST_CASE("a full cache drops its oldest value", "[adapters]") {
  ExpiringCache<int> cache{2, 1min};
  for (const int each : {1, 2, 3}) cache.add(cat(each), each, {});
  CHECK(!cache.find("1", {}));
  CHECK(cache.find("2", {}) == 2);
}

TEST_CASE("a snapshot keeps what scheduling reads, and nothing that may be secret", "[adapters]") {
  const auto source = pod("p")
                          .cpu(1)
                          .labels("env: prod")
                          .spec("nodeSelector: {state: ready}")
                          .metadata(
                              "annotations: {scheduling.k8s.io/group-name: g, "
                              "kubectl.kubernetes.io/last-applied-configuration: hunter2}")
                          .container("env: [{name: A, value: hunter2}], args: [--password=hunter2]")
                          .status("containerStatuses: [{name: main, lastState: {terminated: {message: hunter2}}}]");
  auto json = nlohmann::ordered_json::parse(source.json().dump());
  redact(json);
  CHECK_THAT(json.dump(), !Contains("hunter2"));
  CHECK((decoded(Kind::pod, nlohmann::json::parse(json.dump())) == Object{source}));
}

}  // namespace

}  // namespace troupe::test

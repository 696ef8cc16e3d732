#include "adapters/http/access.hpp"

#include "adapters/codec/redaction.hpp"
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
  for_rows<Row>({{"loopback", {}, {route, "127.0.0.1:10260", {}, {}, owner}, 0},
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
                [](const Row& row) { CHECK(deny(row.rules, row.visit).value_or(Denial{}).status == row.status); });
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

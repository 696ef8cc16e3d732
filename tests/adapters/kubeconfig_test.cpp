#include "adapters/kube/credentials.hpp"
#include "adapters/kube/proxy.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

std::string kubeconfig(std::string_view cluster, std::string_view user) {
  return cat("current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u}}]\n",
             "clusters: [{name: k, cluster: {server: 'https://127.0.0.1:1/prefix/', ", cluster,
             "}}]\nusers: [{name: u, user: {", user, "}}]\n");
}

TEST_CASE("kubeconfigs merge as kubectl's do", "[adapters]") {
  const Scratch scratch;
  // As a Windows editor saves it.
  scratch.write("a/token", cat("\xef\xbb\xbf", "from-file\r\n"));
  const auto first = scratch.write("a/config", "users: [{name: u, user: {tokenFile: token, as: alice}}]");
  const auto second = scratch.write("b/config", kubeconfig("", "token: loses"));
  const auto connection = load_connection(
      {.environment = {{"KUBECONFIG", cat(first, "::", scratch.path().string(), "/missing:", second)}}});
  CHECK(connection.server == "https://127.0.0.1:1/prefix");
  CHECK(connection.impersonation == std::vector<std::string>{"Impersonate-User: alice"});
  CHECK(Credentials{connection}.current({}, {}).token == "from-file");
  CHECK(load_connection({.kubeconfig = second, .master = "http://127.0.0.1:2"}).token.empty());
  CHECK_THROWS_WITH(load_connection({.kubeconfig = second, .context = "nope"}),
                    Contains(R"(no context "nope"; it has c)"));
}

TEST_CASE("impersonation holds on any server, with its groups and extras", "[adapters]") {
  const Scratch scratch;
  const auto file = scratch.write("config", kubeconfig("", "as: alice, as-groups: [a], as-user-extra: {a.io/b: [c]}"));
  CHECK_THAT(load_connection({.kubeconfig = file, .master = "http://127.0.0.1:2"}).impersonation,
             Catch::UnorderedEquals(std::vector<std::string>{"Impersonate-User: alice", "Impersonate-Group: a",
                                                             "Impersonate-Extra-a.io%2Fb: c"}));
}

TEST_CASE("a proxy is chosen from the environment as kubectl chooses it", "[adapters]") {
  struct Row {
    std::string rule;
    std::map<std::string, std::string> variables;
    std::string host;
    std::string proxy;
  };
  const auto except = [](const std::string& entries) {
    return std::map<std::string, std::string>{{"HTTPS_PROXY", "p:1"}, {"NO_PROXY", entries}};
  };
  for_rows<Row>({{"upper case first", {{"HTTPS_PROXY", "http://a"}, {"https_proxy", "http://b"}}, "k.test", "http://a"},
                 {"no other variable", {{"ALL_PROXY", "http://a"}, {"HTTP_PROXY", "http://b"}}, "k.test", ""},
                 {"never for loopback", except(""), "127.0.0.2", ""},
                 {"a domain", except("x, TEST"), "k.test", ""},
                 {"a part of a name", except("est"), "k.test", "http://p:1"},
                 {"only subdomains", except("*.k.test"), "k.test", "http://p:1"},
                 {"its port", except("k.test:443"), "k.test", ""},
                 {"another port", except("k.test:80"), "k.test", "http://p:1"},
                 {"its block", except("192.0.2.0/25"), "192.0.2.127", ""},
                 {"another block", except("192.0.2.0/25"), "192.0.2.128", "http://p:1"},
                 {"an IPv6 block", except("2001:db8::/32"), "[2001:db8::1]", ""}},
                [](Row row) {
                  CHECK(proxy_for("https", row.host, "443",
                                  [&](const std::string& name) { return row.variables[name]; }) == row.proxy);
                });
}

TEST_CASE("a bad kubeconfig is refused with its field, and without its secrets", "[adapters]") {
  struct Row {
    std::string rule;
    std::string cluster;
    std::string user;
  };
  for_rows<Row>(
      {{":3: clusters[0].cluster.certificate-authority: cannot read", "certificate-authority: absent.crt"},
       {"certificate-authority-data: does not hold PEM", "certificate-authority-data: aGVsbG8="},
       {"proxy-url: must start with", "proxy-url: 'ftp://x'"},
       {R"(the provider "gcp" is not supported)", "", "auth-provider: {name: gcp}"},
       {"token: must not hold line breaks", "", R"(token: "s3cret\r\nX: y")"},
       {"interactiveMode: is required", "", "exec: {apiVersion: client.authentication.k8s.io/v1, command: x}"}},
      [](const Row& row) {
        const Scratch scratch;
        CHECK_THROWS_WITH(load_connection({scratch.write("config", kubeconfig(row.cluster, row.user))}),
                          Contains(row.rule) && !Contains("s3cret"));
      });
}

TEST_CASE("a service account's token rotates, and the last good one is kept", "[adapters]") {
  const Scratch scratch;
  scratch.write("ca.crt", "roots");
  scratch.write("token", "one");
  const auto connection =
      load_connection({.environment = {{"KUBERNETES_SERVICE_HOST", "::1"}, {"KUBERNETES_SERVICE_PORT", "1"}},
                       .service_account = scratch.path()});
  CHECK(connection.server == "https://[::1]:1");
  Credentials credentials{connection};
  const auto token_at = [&](Duration time) { return credentials.current(Instant{time}, {}).token; };
  CHECK(token_at(0s) == "one");
  scratch.write("token", "two");
  CHECK(token_at(59s) == "one");
  CHECK(token_at(60s) == "two");
  scratch.write("token", "three");
  credentials.rejected();
  CHECK(token_at(61s) == "three");
  scratch.write("token", "");
  CHECK(token_at(1h) == "three");
}

TEST_CASE("a credential plugin is run again only when its token expires or is rejected", "[adapters]") {
  const Scratch scratch;
  const auto connect = [&](const std::string& script) {
    scratch.write_script("plugin", script);
    return load_connection(
        {scratch.write("config", kubeconfig("",
                                            "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: "
                                            "./plugin, args: ['$HOME;'], env: [{name: WHO, value: me}]}"))});
  };
  SECTION("it works") {
    const auto connection = connect(
        R"sh(echo >> "$0.runs"; printf '{"apiVersion": "client.authentication.k8s.io/v1beta1", "status": {"token": "%s%s%s", "expirationTimestamp": "1970-01-01T01:00:00Z"}}' "$1" "$WHO" "$(wc -l < "$0.runs")")sh");
    Credentials credentials{connection};
    CHECK(credentials.current({}, {}).token == "$HOME;me1");
    CHECK(credentials.current(Instant{59min}, {}).token == "$HOME;me1");
    CHECK(credentials.current(Instant{60min}, {}).token == "$HOME;me2");
    credentials.rejected();
    CHECK(credentials.current(Instant{61min}, {}).token == "$HOME;me3");
  }
  SECTION("its output never reaches an error") {
    const auto connection = connect(GENERATE("echo s3cret", "echo s3cret; exit 3"));
    CHECK_THROWS_WITH(Credentials{connection}.current({}, {}),
                      Contains("the credential plugin") && !Contains("s3cret"));
  }
}

}  // namespace

}  // namespace troupe::test

#include <future>
#include <semaphore>

#include <httplib.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "adapters/http/http_server.hpp"
#include "adapters/kube/curl_transport.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

/// A self-signed certificate for the name `api.test`.
struct Certificate {
  Certificate() {
    X509_gmtime_adj(X509_getm_notBefore(x509.get()), -3600);
    X509_gmtime_adj(X509_getm_notAfter(x509.get()), 3600);
    X509_set_pubkey(x509.get(), key.get());
    auto* name = X509_get_subject_name(x509.get());
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("api.test"), -1, -1, 0);
    X509_set_issuer_name(x509.get(), name);
    X509_sign(x509.get(), key.get(), EVP_sha256());
  }

  std::string pem() const {
    const std::unique_ptr<BIO, decltype(&BIO_free)> memory{BIO_new(BIO_s_mem()), BIO_free};
    PEM_write_bio_X509(memory.get(), x509.get());
    std::string text(BIO_ctrl_pending(memory.get()), '\0');
    BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
    return text;
  }

  std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"),
                                                          EVP_PKEY_free};
  std::unique_ptr<X509, decltype(&X509_free)> x509{X509_new(), X509_free};
};

/// Runs a server on a free loopback port.
class Serving {
 public:
  explicit Serving(httplib::Server& server)
      : server_{server},
        port_{server.bind_to_any_port("127.0.0.1")},
        thread_{[&server] { server.listen_after_bind(); }} {
    while (!server.is_running()) std::this_thread::yield();
  }
  ~Serving() { server_.stop(); }

  std::string url(std::string_view scheme = "http") const { return cat(scheme, "://127.0.0.1:", port_); }

 private:
  httplib::Server& server_;
  int port_;
  std::jthread thread_;
};

class WaitingClient {
 public:
  explicit WaitingClient(Connection connection)
      : transport_{make_curl_transport(std::move(connection), [this] { signal_.release(); })} {}

  HttpReply call(HttpRequest request) {
    transport_->start(1, std::move(request));
    return next();
  }

  HttpReply next() {
    while (replies_.empty()) {
      signal_.acquire();
      std::ranges::move(transport_->take(), std::back_inserter(replies_));
    }
    auto reply = std::move(replies_.front());
    replies_.pop_front();
    return reply;
  }

 private:
  std::counting_semaphore<> signal_{0};
  std::deque<HttpReply> replies_;
  std::unique_ptr<Transport> transport_;
};

using HttpIn = const httplib::Request&;
using Response = httplib::Response&;

TEST_CASE("the transport reports what a misbehaving server does", "[adapters]") {
  httplib::Server server;
  std::promise<void> released;
  server.Post("/echo", [](HttpIn request, Response response) {
    response.body = request.get_header_value("Authorization") + request.body;
  });
  server.Get("/busy", [](HttpIn, Response response) {
    response.status = 429;
    response.set_header("Retry-After", "7");
  });
  server.Get("/moved", [](HttpIn, Response response) { response.set_redirect("/busy"); });
  server.Get("/cut", [](HttpIn, Response response) {
    response.set_content_provider(
        100, "application/json", [](std::size_t, std::size_t, httplib::DataSink& sink) { return !sink.write("{", 1); });
  });
  server.Get("/hang", [&](HttpIn, Response) { released.get_future().wait(); });
  const Serving serving{server};
  WaitingClient client{{.server = serving.url(), .token = {"t"}}};

  CHECK(client.call({.method = "POST", .path = "/echo", .body = "{}"}).body == "Bearer t{}");
  CHECK(client.call({.path = "/busy"}).retry_after == 7s);
  CHECK(client.call({.path = "/moved"}).status == 302);
  const auto cut = client.call({.path = "/cut"});
  CHECK((cut.status == 0 && cut.sent && cut.body.empty()));
  CHECK_FALSE(client.call({.path = "/busy", .not_after = Instant::min()}).sent);
  CHECK_THAT(client.call({.path = "/hang", .timeout = 50ms}).error, Contains("time", Catch::CaseSensitive::No));
  released.set_value();
}

TEST_CASE("a stream far larger than the inbox arrives whole and in parts", "[adapters]") {
  constexpr std::size_t size = 24 << 20;
  httplib::Server server;
  server.Get("/watch", [](HttpIn, Response response) {
    response.set_chunked_content_provider(
        "application/json", [chunk = std::string(1 << 16, 'x')](std::size_t sent, httplib::DataSink& sink) {
          if (sent == size) sink.done();
          return sent == size || sink.write(chunk.data(), chunk.size());
        });
  });
  const Serving serving{server};
  WaitingClient client{{.server = serving.url()}};
  std::size_t received = 0;
  auto reply = client.call({.path = "/watch", .stream = true});
  for (; reply.partial; reply = client.next()) received += reply.body.size();
  CHECK(reply.status == 200);
  CHECK(received == size);
}

TEST_CASE("a server's certificate and name are verified", "[adapters]") {
  const Certificate certificate;
  httplib::SSLServer server{certificate.x509.get(), certificate.key.get()};
  server.Get("/", [](HttpIn, Response) {});
  const Serving serving{server};
  const auto status = [&](Connection connection) {
    connection.server = serving.url("https");
    return WaitingClient{std::move(connection)}.call({.path = "/"}).status;
  };
  CHECK(status({.ca = {certificate.pem()}, .tls_server_name = "api.test"}) == 200);
  CHECK(status({.ca = {certificate.pem()}}) == 0);
  CHECK(status({.ca = {Certificate{}.pem()}, .tls_server_name = "api.test"}) == 0);
  CHECK(status({.insecure = true}) == 200);
}

TEST_CASE("a CA file that has been replaced is read again", "[adapters]") {
  const Certificate certificate;
  httplib::SSLServer server{certificate.x509.get(), certificate.key.get()};
  server.Get("/", [](HttpIn, Response) {});
  const Serving serving{server};
  const Scratch scratch;
  const auto former = Certificate{}.pem();
  WaitingClient client{
      {.server = serving.url("https"), .ca = {former, scratch.write("ca.crt", former)}, .tls_server_name = "api.test"}};
  CHECK(client.call({.path = "/"}).status == 0);
  scratch.write("ca.crt", certificate.pem());
  CHECK(client.call({.path = "/"}).status == 200);
}

TEST_CASE("the HTTP server knows its own user over IPv4 and IPv6", "[adapters]") {
  const std::string host = GENERATE("127.0.0.1", "[::1]");
  Environment environment;
  const HttpServer server{{host + ":0"}, environment, {}};
  WaitingClient client{{.server = cat("http://", host, ":", server.port())}};
  CHECK(client.call({.path = "/api/v1/actors"}).status == 200);
}

TEST_CASE("the HTTP server tells of health, readiness and actors", "[adapters]") {
  Environment environment;
  environment.actors.add({"binder", "binder", "manager", 2});
  const HttpServer server{{"127.0.0.1:0"}, environment, {}};
  WaitingClient client{{.server = cat("http://127.0.0.1:", server.port())}};
  const auto status = [&](const char* path) { return client.call({.path = path}).status; };
  CHECK(std::vector{status("/healthz"), status("/readyz"), status("/metrics"), status("/nope")} ==
        std::vector{200, 503, 200, 404});
  environment.ready = true;
  CHECK(status("/readyz") == 200);
  environment.may_bind = false;
  CHECK_THAT(client.call({.path = "/readyz"}).body, Contains("pods/binding"));
  CHECK(status("/readyz") == 503);
  environment.healthy = false;
  CHECK(status("/livez") == 503);
  CHECK(client.call({.path = "/api/v1/actors"}).body ==
        R"({"actors":[{"name":"binder","kind":"binder","parent":"manager","restarts":2}]})");
  CHECK_THROWS_WITH((HttpServer{{cat("127.0.0.1:", server.port())}, environment, {}}), Contains("cannot listen on"));
}

}  // namespace

}  // namespace troupe::test

#include "adapters/http/http_server.hpp"

#include <thread>

#include <httplib.h>
#include <nlohmann/json.hpp>

#include "core/model/errors.hpp"
#include "core/model/text.hpp"

namespace troupe {
namespace {

void answer_probe(httplib::Response& response, bool passes, const char* otherwise) {
  response.status = passes ? 200 : 503;
  response.set_content(passes ? "ok" : otherwise, "text/plain");
}

std::string list_actors(const ActorRegistry& registry) {
  auto actors = nlohmann::ordered_json::array();
  for (const auto& actor : registry.list()) {
    actors.push_back(
        {{"name", actor.name}, {"kind", actor.kind}, {"parent", actor.parent}, {"restarts", actor.restarts}});
  }
  return nlohmann::ordered_json{{"actors", std::move(actors)}}.dump();
}

void add_routes(httplib::Server& server, Environment& environment) {
  using Request = const httplib::Request&;
  using Response = httplib::Response&;
  for (const auto* path : {"/healthz", "/livez"}) {
    server.Get(path, [&](Request, Response response) {
      answer_probe(response, environment.healthy, "an actor keeps failing");
    });
  }
  server.Get("/readyz", [&](Request, Response response) {
    answer_probe(response, environment.ready && environment.healthy, "the cluster's state is not loaded");
  });
  server.Get("/metrics", [&](Request, Response response) {
    response.set_content(environment.metrics.render(), "text/plain; version=0.0.4; charset=utf-8");
  });
  server.Get("/api/v1/actors", [&](Request, Response response) {
    response.set_content(list_actors(environment.actors), "application/json");
  });
  server.set_error_handler([](Request, Response response) {
    if (!response.body.empty()) return;
    response.set_content(response.status == 404 ? R"({"message":"no such route"})" : R"({"message":"bad request"})",
                         "application/json");
  });
}

}  // namespace

ListenAddress ListenAddress::parse(std::string_view text) {
  const auto colon = text.rfind(':');
  const auto port = colon == std::string_view::npos ? std::nullopt : parse_integer(text.substr(colon + 1));
  if (!port || *port < 0 || *port > 65535) throw InputError{cat("--listen needs HOST:PORT; found ", in_quotes(text))};
  auto host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host.empty() ? "0.0.0.0" : std::string{host}, static_cast<int>(*port)};
}

struct HttpServer::Parts {
  httplib::Server server;
  int port = 0;
  std::atomic<bool> ended = false;
  std::thread thread;
};

HttpServer::HttpServer(const ListenAddress& address, Environment& environment) : parts_{std::make_unique<Parts>()} {
  auto& server = parts_->server;
  add_routes(server, environment);
  // The default adds SO_REUSEPORT, with which a second troupe would share the port without a word.
  server.set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  // A connection holds a thread, so none may linger.
  server.set_keep_alive_max_count(1).set_keep_alive_timeout(2).set_read_timeout(2s).set_write_timeout(2s);
  server.set_payload_max_length(1 << 20).set_tcp_nodelay(true);

  errno = 0;
  parts_->port = address.port == 0 ? server.bind_to_any_port(address.host) : address.port;
  if (parts_->port < 0 || (address.port != 0 && !server.bind_to_port(address.host, address.port))) {
    throw std::runtime_error{cat("cannot listen on ", address.host, ":", address.port, ": ",
                                 errno == 0 ? "unknown host" : std::generic_category().message(errno),
                                 "; choose another address with --listen")};
  }
  parts_->thread = std::thread{[parts = parts_.get()] {
    parts->server.listen_after_bind();
    parts->ended = true;
  }};
}

HttpServer::~HttpServer() {
  // A stop before the server runs is lost.
  while (!parts_->server.is_running() && !parts_->ended) std::this_thread::yield();
  parts_->server.stop();
  parts_->thread.join();
}

int HttpServer::port() const { return parts_->port; }

}  // namespace troupe

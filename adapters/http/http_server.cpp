#include "adapters/http/http_server.hpp"

#include <thread>

#include <httplib.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "adapters/http/access.hpp"
#include "adapters/http/guarded_server.hpp"
#include "adapters/http/peer_user.hpp"
#include "adapters/http/relay_routes.hpp"
#include "adapters/http/routes.hpp"
#include "adapters/kube/api.hpp"
#include "core/model/errors.hpp"
#include "core/model/text.hpp"
#include "runtime/log.hpp"
#include "runtime/network/address.hpp"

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

std::string describe_status(const KnownInstances& all, const std::string& identity) {
  auto workers = nlohmann::ordered_json::array();
  for (const auto& [name, peers] : all.workers) workers.push_back(name);
  auto joined = nlohmann::ordered_json::array();
  for (const auto& peer : all.joined) joined.push_back(instance_name_in(peer));
  const auto* role = all.leads ? "leader" : "standby";
  return nlohmann::ordered_json{{"name", instance_name_in(identity)},
                                {"role", all.is_worker ? "worker" : role},
                                {"leader", all.leader(identity)},
                                {"standbys", all.standbys(identity)},
                                {"workers", workers},
                                {"joined", joined}}
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string describe_viewer(const Viewer& viewer) {
  return to_ordered_body({{"user", viewer.user},
                          {"allNamespaces", viewer.sees_all_namespaces},
                          {"seesNodes", viewer.sees_nodes},
                          {"seesConfig", viewer.sees_config},
                          {"changesConfig", viewer.changes_config}});
}

void add_routes(httplib::Server& server, Environment& environment, const Backend& backend) {
  using Request = const httplib::Request&;
  using Response = httplib::Response&;
  for (const auto* path : {"/healthz", "/livez"}) {
    server.Get(path, [&](Request, Response response) {
      answer_probe(response, environment.healthy, "an actor keeps failing");
    });
  }
  server.Get("/readyz", [&](Request, Response response) {
    answer_probe(response, environment.ready && environment.healthy && environment.may_bind,
                 environment.may_bind ? "the cluster's state is not loaded" : "troupe may not create pods/binding");
  });
  server.Get("/metrics", [&](Request, Response response) {
    environment.metrics.gauge("troupe_actors", "Actors that are alive.")().Set(
        static_cast<double>(backend.count_actors()));
    response.set_content(environment.metrics.render(current_viewer().sees_all_namespaces ? "" : "namespace"),
                         "text/plain; version=0.0.4; charset=utf-8");
  });
  server.Get("/api/v1/status", [&](Request, Response response) {
    response.set_content(environment.instances.with(
                             [&](const KnownInstances& all) { return describe_status(all, environment.identity); }),
                         "application/json");
  });
  server.Get("/api/v1/actors", [&](Request, Response response) {
    response.set_content(list_actors(environment.actors), "application/json");
  });
  server.Get("/api/v1/viewer", [](Request, Response response) {
    response.set_content(describe_viewer(current_viewer()), "application/json");
  });
  if (!backend.objects) return;
  server.Get("/", [](Request, Response response) { reply_with_page(response); });
  add_simulator_routes(server, backend, environment);
  const auto forecasts = std::make_shared<Guarded<ForecastCache>>();
  add_explain_routes(server, backend, environment, forecasts);
  add_quota_routes(server, backend);
  add_view_routes(server, backend, environment, forecasts);
}

void add_error_handlers(httplib::Server& server) {
  server.set_error_handler([](HttpIn, HttpOut response) {
    if (response.body.empty())
      refuse(response, response.status,
             response.status == 404 ? "no such route" : "the request is malformed, too slow or too large");
  });
  server.set_exception_handler([](HttpIn, HttpOut response, const std::exception_ptr& thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      const auto status = dynamic_cast<const StaleConfig*>(&error) ? 412 : 503;
      refuse(response, dynamic_cast<const InputError*>(&error) ? 400 : status, error.what());
    }
  });
}

std::size_t body_limit_of(const httplib::Request& request) {
  return request.path == "/api/v1/import" ? 256 << 20 : 1 << 20;
}

/// False if it has refused the request.
bool admit_request(const AccessRules& rules, std::atomic<int>& busy, HttpIn request, HttpOut response) {
  constexpr int most_at_once = 32;
  const auto origin = request.has_header("Origin") ? std::optional{request.get_header_value("Origin")} : std::nullopt;
  const auto is_from_owner = [] {
    const auto user = peer_user_of(GuardedServer::own_socket());
    return user == 0U || user == geteuid();
  };
  auto [denial, viewer] = judge_visit(
      rules, {request.path, request.get_header_value("Host"), origin, request.get_header_value("Authorization"),
              is_from_owner, request.method, request.get_header_value(troupe_token_header)});
  set_current_viewer(std::move(viewer));
  if (denial) {
    // A browser cannot send the token until the page has asked for it.
    denial->status == 401 && request.path == "/" ? reply_with_page(response)
                                                 : refuse(response, denial->status, denial->message);
    response.status = denial->status;
    if (denial->status == 401) response.set_header("WWW-Authenticate", "Bearer");
  } else if (request.has_header("Content-Encoding")) {
    refuse(response, 415, "a body may not be compressed");
  } else if (std::cmp_greater(parse_integer(request.get_header_value("Content-Length")).value_or(0),
                              body_limit_of(request))) {
    refuse(response, 413, cat("the body is larger than the limit of ", body_limit_of(request) >> 20U, " MiB"));
  } else {
    return is_public_route(request.path) || take_slot(busy, most_at_once, response);
  }
  return false;
}

}  // namespace

bool take_slot(std::atomic<int>& taken, int limit, HttpOut response) {
  const bool is_free = taken++ < limit;
  const std::shared_ptr<void> slot{nullptr, [&taken](void*) { --taken; }};
  if (is_free) {
    GuardedServer::hold(slot);
  } else {
    refuse(response, 429, cat("troupe serves ", limit, " such requests at a time"));
  }
  return is_free;
}

void refuse(HttpOut response, int status, std::string_view message) {
  response.status = status;
  response.set_content(to_body({{"message", message}}), "application/json");
}

void reply_to_inquiry(HttpOut response, const Backend& backend, Inquire inquiry, std::string_view if_empty) {
  const auto answer = backend.ask(std::move(inquiry));
  answer.empty() ? refuse(response, 404, if_empty) : response.set_content(answer, "application/json");
}

struct HttpServer::Parts {
  Parts(const ServerOptions& options, Backend given)
      : backend{std::move(given)}, server{options.certificate_file, options.key_file} {}

  Backend backend;
  std::atomic<int> busy = 0;
  GuardedServer server;
  int port = 0;
  std::atomic<bool> ended = false;
  std::thread thread;
};

HttpServer::HttpServer(const ServerOptions& options, Environment& environment, Backend backend)
    : parts_{std::make_unique<Parts>(options, std::move(backend))} {
  const auto address = NetworkAddress::parse(options.listen, "--listen");
  const AccessRules rules{is_loopback_name(address.host), !options.certificate_file.empty(), options.token_file,
                          parts_->backend.delegation};
  if (!rules.token_file.empty()) read_token(rules.token_file);
  if (!rules.is_loopback && rules.token_file.empty() && !rules.delegation.reviews)
    log::warn("off loopback and without --token-file, only health and metrics are served");

  auto& server = parts_->server;
  parts_->backend.relay ? add_relay_routes(server, parts_->backend) : add_routes(server, environment, parts_->backend);
  add_error_handlers(server);
  server.body_limit = body_limit_of;
  server.set_pre_routing_handler([rules, &busy = parts_->busy](HttpIn request, HttpOut response) {
    return admit_request(rules, busy, request, response) ? httplib::Server::HandlerResponse::Unhandled
                                                         : httplib::Server::HandlerResponse::Handled;
  });
  server.set_default_headers({{"X-Content-Type-Options", "nosniff"}, {"Cache-Control", "no-store"}});
  // httplib's default sets SO_REUSEPORT, which would let a second troupe share the port silently.
  server.set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_tcp_nodelay(true);

  errno = 0;
  parts_->port = address.port == 0 ? server.bind_to_any_port(address.host) : address.port;
  if (parts_->port < 0 || (address.port != 0 && !server.bind_to_port(address.host, address.port))) {
    throw std::runtime_error{cat("cannot listen on ", address.text(), ": ",
                                 errno == 0 ? "unknown host" : std::generic_category().message(errno),
                                 "; choose another address with --listen")};
  }
  server.widen_backlog();
  log::info("listening on ", NetworkAddress{address.host, parts_->port}.text());
  parts_->thread = std::thread{[parts = parts_.get()] {
    parts->server.listen_after_bind();
    parts->ended = true;
  }};
}

HttpServer::~HttpServer() {
  // httplib ignores a stop that comes before the server is running.
  while (!parts_->server.is_running() && !parts_->ended) std::this_thread::yield();
  parts_->server.stop();
  parts_->thread.join();
}

int HttpServer::port() const { return parts_->port; }

}  // namespace troupe

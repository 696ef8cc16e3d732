#pragma once

#include <functional>
#include <memory>
#include <string>

#include "adapters/http/access.hpp"
#include "adapters/kube/transport.hpp"
#include "core/config_file/live_config.hpp"
#include "runtime/environment.hpp"

namespace troupe {

class Ledger;
class Profiles;

class ObjectSource;

struct ServerOptions {
  std::string listen = "127.0.0.1:10260";
  std::string token_file;
  std::string certificate_file;
  std::string key_file;
};

using Inquire = std::function<std::string(Ledger&, const Profiles&)>;

/// The current config does not match the request's If-Match.
class StaleConfig : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// How the server's threads call the actors and the cluster. Each call blocks, and throws std::runtime_error if the
/// actors cannot answer.
struct Backend {
  std::function<std::string(Inquire)> ask;
  std::function<Shared<SchedulerConfig>()> config;
  /// Returns the resulting config. Throws InputError if the change is refused, or StaleConfig.
  std::function<Shared<SchedulerConfig>(ConfigChange)> reconfigure;
  /// Null in a worker, where the functions above are unset too, and only routes that read the Environment are served.
  ObjectSource* objects = nullptr;
  /// Works even if the actors are stuck.
  std::function<std::size_t()> count_actors = [] { return 0; };
  Delegation delegation;
  /// If set, the server has no routes of its own, and passes the page and its API on to another troupe.
  std::function<HttpReply(const HttpRequest&)> relay;
};

/// Health, metrics and the actor list come straight from the environment, so they answer whatever the actors do.
class HttpServer {
 public:
  /// Port 0 takes a free one. Throws InputError for bad options, and std::runtime_error if the address cannot be used.
  HttpServer(const ServerOptions& options, Environment& environment, Backend backend);
  ~HttpServer();

  int port() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace troupe

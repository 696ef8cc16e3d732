#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/config/live_config.hpp"
#include "core/placement/profile.hpp"
#include "runtime/environment.hpp"

namespace troupe {

class ObjectSource;

struct ServerOptions {
  std::string listen = "127.0.0.1:10260";
  std::string token_file;
  std::string certificate_file;
  std::string key_file;
};

using Inquire = std::function<std::string(Ledger&, const Profiles&)>;

/// The config in force is not the one that If-Match names.
class StaleConfig : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The actors and the cluster, as the server's threads reach them. Each call blocks, and throws std::runtime_error if
/// the actors cannot answer.
struct Backend {
  std::function<std::string(Inquire)> ask;
  std::function<Shared<SchedulerConfig>()> config;
  /// Returns the config that is then in force. Throws InputError if it is refused, or StaleConfig.
  std::function<Shared<SchedulerConfig>(ConfigChange)> reconfigure;
  /// Null in a worker, which has none of the above either, and serves only what comes from the environment.
  ObjectSource* objects = nullptr;
  /// It needs no answer from them.
  std::function<std::size_t()> count_actors = [] { return 0; };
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

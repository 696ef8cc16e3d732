#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/commands.hpp"

namespace troupe {

/// Talks to a running troupe: at its address, or through the API server. Safe to use from any thread.
class TroupeClient {
 public:
  /// Throws InputError.
  explicit TroupeClient(const ServerAccess& access);

  /// `given`, or if that is empty the namespace that kubectl would take.
  std::string namespace_or_default(const std::string& given) const {
    return given.empty() ? default_namespace_ : given;
  }

  /// Throws std::runtime_error if no troupe answers.
  HttpReply send(const HttpRequest& request) const { return send_(request); }

  /// Passes the path's JSON to the callback. Throws std::runtime_error if troupe refuses.
  void get(const std::string& path, const std::function<void(const nlohmann::ordered_json&)>& use) const;

 private:
  std::function<HttpReply(const HttpRequest&)> send_;
  std::string default_namespace_ = "default";
  /// Where it asks, for messages.
  std::string place_ = "in the cluster";
};

}  // namespace troupe

#pragma once

#include <memory>
#include <string>

#include "runtime/environment.hpp"

namespace troupe {

struct ListenAddress {
  std::string host;
  int port = 0;

  /// HOST:PORT, [IPV6]:PORT, or :PORT for every address. Throws InputError.
  static ListenAddress parse(std::string_view text);
};

/// Health, metrics and the actor list. It reads the environment directly, so it answers whatever the actors do.
class HttpServer {
 public:
  /// Port 0 takes a free one. Throws std::runtime_error if the address cannot be used.
  HttpServer(const ListenAddress& address, Environment& environment);
  ~HttpServer();

  int port() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace troupe

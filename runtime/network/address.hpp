#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <sys/socket.h>

namespace troupe {

struct NetworkAddress {
  std::string host;
  int port = 0;

  /// HOST:PORT, [IPV6]:PORT, or :PORT for every address of both families. Throws InputError, which names the flag.
  static NetworkAddress parse(std::string_view text, std::string_view flag);
  std::string text() const;
};

struct ResolvedAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  /// The IP address as text.
  std::string host();
  bool is_loopback();
};

/// Never returns an empty list. Throws std::runtime_error.
std::vector<ResolvedAddress> resolve(const NetworkAddress& address);

}  // namespace troupe

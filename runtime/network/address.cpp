#include "runtime/network/address.hpp"

#include <array>
#include <cstring>
#include <memory>
#include <stdexcept>

#include <netdb.h>
#include <unistd.h>

#include "core/model/errors.hpp"
#include "core/model/text.hpp"

namespace troupe {

namespace {

/// An IPv6 listener takes IPv4 too, but a kernel may lack IPv6.
std::string_view every_address() {
  const int probe = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
  return probe >= 0 && close(probe) == 0 ? "::" : "0.0.0.0";
}

}  // namespace

NetworkAddress NetworkAddress::parse(std::string_view text, std::string_view flag) {
  const auto colon = text.rfind(':');
  const auto port = colon == std::string_view::npos ? -1 : parse_integer(text.substr(colon + 1)).value_or(-1);
  if (port < 0 || port > UINT16_MAX) throw InputError{cat(flag, " needs HOST:PORT; found ", in_quotes(text))};
  auto host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {std::string{host.empty() ? every_address() : host}, static_cast<int>(port)};
}

std::string NetworkAddress::text() const {
  return host.find(':') == std::string::npos ? cat(host, ":", port) : cat("[", host, "]:", port);
}

std::string ResolvedAddress::host() {
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(get(), size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

bool ResolvedAddress::is_loopback() { return host().starts_with("127.") || host() == "::1"; }

std::vector<ResolvedAddress> resolve(const NetworkAddress& address) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(address.host.c_str(), cat(address.port).c_str(), &hints, &first); error != 0)
    throw std::runtime_error{cat("cannot resolve ", in_quotes(address.host), ": ", gai_strerror(error))};
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> list{first, freeaddrinfo};
  std::vector<ResolvedAddress> all;
  for (const auto* each = first; each; each = each->ai_next) {
    auto& resolved = all.emplace_back();
    std::memcpy(&resolved.storage, each->ai_addr, resolved.size = each->ai_addrlen);
  }
  return all;
}

}  // namespace troupe

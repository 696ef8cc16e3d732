#include "adapters/http/peer_user.hpp"

#include <array>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <netinet/in.h>
#include <sys/socket.h>

namespace troupe {
namespace {

/// An address in the format of /proc/net/tcp6. An IPv4 address is given as IPv4-mapped.
std::string spelling_of(const sockaddr_storage& address) {
  std::array<std::uint32_t, 4> words{0, 0, htonl(0xffff), 0};
  const auto& v4 = reinterpret_cast<const sockaddr_in&>(address);
  const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address);
  if (address.ss_family == AF_INET) words.back() = v4.sin_addr.s_addr;
  if (address.ss_family == AF_INET6) std::memcpy(words.data(), &v6.sin6_addr, sizeof words);
  std::string text;
  for (const auto word : words) absl::StrAppend(&text, absl::Hex(word, absl::kZeroPad8));
  absl::StrAppend(&text, ":",
                  absl::Hex(ntohs(address.ss_family == AF_INET ? v4.sin_port : v6.sin6_port), absl::kZeroPad4));
  return absl::AsciiStrToUpper(text);
}

}  // namespace

std::optional<uid_t> peer_user_of(int socket) {
  sockaddr_storage own{};
  sockaddr_storage peer{};
  socklen_t own_size = sizeof own;
  socklen_t peer_size = sizeof peer;
  if (getsockname(socket, reinterpret_cast<sockaddr*>(&own), &own_size) != 0 ||
      getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &peer_size) != 0)
    return std::nullopt;
  const auto from = spelling_of(peer);
  const auto to = spelling_of(own);
  const auto mapped = spelling_of({.ss_family = AF_INET}).substr(0, 24);
  // An IPv6 socket can reach an IPv4 address too.
  for (const auto& [path, prefix] : {std::pair{"/proc/net/tcp", mapped}, {"/proc/net/tcp6", ""}}) {
    std::ifstream table{path};
    for (std::string line; std::getline(table, line);) {
      std::string skipped;
      std::string local;
      std::string remote;
      uid_t user = 0;
      ino_t inode = 0;
      std::istringstream{line} >> skipped >> local >> remote >> skipped >> skipped >> skipped >> skipped >> user >>
          skipped >> inode;
      // A socket that its process has closed has no inode, and shows as root's.
      if (prefix + local == from && prefix + remote == to && inode != 0) return user;
    }
  }
  return std::nullopt;
}

}  // namespace troupe

#include "adapters/kube/proxy.hpp"

#include <algorithm>
#include <bitset>
#include <optional>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <arpa/inet.h>

#include "core/model/text.hpp"

namespace troupe {
namespace {

/// One character for each bit: 32 for IPv4, 128 for IPv6, and none if it is a name.
std::string address_bits(std::string_view host) {
  const std::string bare{host.starts_with('[') ? host.substr(1, host.size() - 2) : host};
  const bool is_v6 = bare.find(':') != std::string::npos;
  std::vector<unsigned char> bytes(is_v6 ? 16 : 4);
  std::string bits;
  if (inet_pton(is_v6 ? AF_INET6 : AF_INET, bare.c_str(), bytes.data()) != 1) return bits;
  for (const auto byte : bytes) bits += std::bitset<8>{byte}.to_string();
  return bits;
}

/// `entry` is one of NO_PROXY's: `*`, a CIDR block, or an address or domain with or without a port.
bool exempts(std::string_view entry, const std::string& host, const std::string& port) {
  const auto own = address_bits(host);
  if (const auto slash = entry.find('/'); slash != std::string_view::npos) {
    const auto block = address_bits(entry.substr(0, slash));
    const auto length = parse_integer(entry.substr(slash + 1)).value_or(-1);
    return !own.empty() && block.size() == own.size() && length >= 0 && own.starts_with(block.substr(0, length));
  }
  if (const auto colon = entry.rfind(':'); colon != std::string_view::npos && address_bits(entry).empty()) {
    if (entry.substr(colon + 1) != port) return false;
    entry = entry.substr(0, colon);
  }
  if (entry == "*") return true;
  if (entry.empty() || !own.empty()) return !own.empty() && address_bits(entry) == own;
  if (entry.starts_with("*.")) entry.remove_prefix(1);
  return entry.starts_with('.') ? host.ends_with(entry) : host == entry || host.ends_with(cat(".", entry));
}

}  // namespace

std::string proxy_for(const std::string& scheme, const std::string& host, const std::string& port,
                      const Variables& variables) {
  const auto either_case = [&](const std::string& name) {
    const auto upper = variables(absl::AsciiStrToUpper(name));
    return upper.empty() ? variables(name) : upper;
  };
  const std::vector<std::string> entries =
      absl::StrSplit("127.0.0.0/8,::1," + absl::AsciiStrToLower(either_case("no_proxy")), ',');
  const auto name = absl::AsciiStrToLower(host);
  const auto is_exempt = [&](const std::string& entry) { return exempts(trimmed(entry), name, port); };
  const auto proxy =
      name == "localhost" || std::ranges::any_of(entries, is_exempt) ? "" : either_case(scheme + "_proxy");
  return proxy.empty() || proxy.find("://") != std::string::npos ? proxy : "http://" + proxy;
}

}  // namespace troupe

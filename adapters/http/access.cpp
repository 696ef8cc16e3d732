#include "adapters/http/access.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <arpa/inet.h>
#include <openssl/crypto.h>

#include "adapters/codec/files.hpp"
#include "core/model/errors.hpp"
#include "core/model/text.hpp"

namespace troupe {
namespace {

std::string_view without_port(std::string_view host) {
  return host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
}

bool bears_token(const std::string& authorization, const std::string& file) {
  constexpr std::string_view scheme = "bearer ";
  if (!absl::AsciiStrToLower(authorization).starts_with(scheme)) return false;
  const auto shown = trimmed(std::string_view{authorization}.substr(scheme.size()));
  try {
    const auto token = read_token(file);
    return shown.size() == token.size() && CRYPTO_memcmp(shown.data(), token.data(), token.size()) == 0;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

bool is_loopback_name(std::string_view host) {
  const auto name = absl::AsciiStrToLower(std::string{host});
  in_addr address{};
  return name == "localhost" || name == "::1" ||
         (inet_pton(AF_INET, name.c_str(), &address) == 1 && name.starts_with("127."));
}

bool is_public_route(std::string_view path) {
  return path == "/healthz" || path == "/livez" || path == "/readyz" || path == "/metrics";
}

std::optional<Denial> deny(const AccessRules& rules, const Visit& visit) {
  if (rules.is_loopback && !visit.host.empty() && !is_loopback_name(without_port(visit.host)))
    return Denial{403, "on loopback, the Host must be a loopback name"};
  // An https origin is accepted on plain HTTP too, since a proxy in front may have terminated TLS.
  if (visit.origin && *visit.origin != "https://" + visit.host &&
      (rules.is_tls || *visit.origin != "http://" + visit.host))
    return Denial{403, "requests from another origin are refused"};
  if (is_public_route(visit.path)) return std::nullopt;
  if (rules.is_loopback && rules.token_file.empty()) {
    if (visit.is_from_owner()) return std::nullopt;
    return Denial{403, "without --token-file, troupe serves only its own user and root"};
  }
  if (rules.token_file.empty())
    return Denial{401, "off loopback this route needs a bearer token, and troupe has no --token-file"};
  if (!bears_token(visit.authorization, rules.token_file))
    return Denial{401, "this route needs the bearer token of --token-file"};
  return std::nullopt;
}

std::string read_token(const std::string& file) {
  std::string token{trimmed(to_utf8(read_file(file, 1 << 20)))};
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph))
    throw InputError{cat(file, " must hold one token of plain characters")};
  return token;
}

}  // namespace troupe

#include "adapters/http/access.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <arpa/inet.h>
#include <openssl/crypto.h>

#include "adapters/codec/files.hpp"
#include "adapters/http/rights.hpp"
#include "core/model/errors.hpp"
#include "core/model/text.hpp"

namespace troupe {
namespace {

std::string_view without_port(std::string_view host) {
  return host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
}

std::string token_shown_in(const Visit& visit) {
  constexpr std::string_view scheme = "bearer ";
  if (!visit.troupe_token.empty()) return visit.troupe_token;
  if (!absl::AsciiStrToLower(visit.authorization).starts_with(scheme)) return {};
  return std::string{trimmed(std::string_view{visit.authorization}.substr(scheme.size()))};
}

bool is_shared_token(const std::string& shown, const std::string& file) {
  if (file.empty()) return false;
  try {
    const auto token = read_token(file);
    return shown.size() == token.size() && CRYPTO_memcmp(shown.data(), token.data(), token.size()) == 0;
  } catch (const InputError&) {
    return false;
  }
}

AccessVerdict denied(int status, std::string message) { return {Denial{status, std::move(message)}}; }

AccessVerdict judge_user(const Delegation& delegation, const std::string& token, const Visit& visit) {
  try {
    const auto user = delegation.reviews->authenticate(token);
    if (!user) return denied(401, "the token is wrong, or has expired");
    const auto missing = is_public_route(visit.path) ? "" : missing_right(delegation, *user, visit);
    if (!missing.empty()) return denied(403, cat(user->name, " may not ", missing, ", which this route needs"));
    return {.viewer = viewer_of(delegation, *user)};
  } catch (const TooManyReviews& error) {
    return denied(429, error.what());
  } catch (const ReviewForbidden& error) {
    return denied(401, cat(error.what(), ", so this route needs the bearer token of --token-file"));
  } catch (const std::exception& error) {
    return denied(503, error.what());
  }
}

AccessVerdict judge_client(const AccessRules& rules, const Visit& visit) {
  const auto token = token_shown_in(visit);
  if (is_shared_token(token, rules.token_file)) return {.viewer = Viewer{}};
  // This goes before the owner's rule, since the owner may run a proxy for others.
  if (rules.delegation.reviews && !token.empty()) return judge_user(rules.delegation, token, visit);
  if (rules.is_loopback && rules.token_file.empty()) {
    if (visit.is_from_owner()) return {.viewer = Viewer{}};
    return denied(403, "without a token, troupe serves only its own user and root");
  }
  if (rules.delegation.reviews) {
    return denied(401, cat("this route needs the bearer token of a Kubernetes user",
                           rules.token_file.empty() ? "" : ", or that of --token-file"));
  }
  if (rules.token_file.empty())
    return denied(401, "off loopback this route needs a bearer token, and troupe has no --token-file");
  return denied(401, "this route needs the bearer token of --token-file");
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

AccessVerdict judge_visit(const AccessRules& rules, const Visit& visit) {
  if (rules.is_loopback && !visit.host.empty() && !is_loopback_name(without_port(visit.host)))
    return denied(403, "on loopback, the Host must be a loopback name");
  // An https origin is accepted on plain HTTP too, since a proxy in front may have terminated TLS.
  if (visit.origin && *visit.origin != "https://" + visit.host &&
      (rules.is_tls || *visit.origin != "http://" + visit.host))
    return denied(403, "requests from another origin are refused");
  if (!is_public_route(visit.path)) return judge_client(rules, visit);
  // Anyone gets metrics, but their labels depend on who asks. Health must not wait for the API server.
  return visit.path == "/metrics" ? AccessVerdict{.viewer = judge_client(rules, visit).viewer} : AccessVerdict{};
}

std::string read_token(const std::string& file) {
  std::string token{trimmed(to_utf8(read_file(file, 1 << 20)))};
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph))
    throw InputError{cat(file, " must hold one token of plain characters")};
  return token;
}

}  // namespace troupe

#pragma once

#include <functional>
#include <optional>
#include <string>

namespace troupe {

/// Who may use the API.
struct AccessRules {
  bool is_loopback = true;
  bool is_tls = false;
  /// Read on every request, so that the token can be rotated. If unset off loopback, only public routes are served.
  std::string token_file;
};

struct Visit {
  std::string path;
  std::string host;
  /// Absent if the request has no such header.
  std::optional<std::string> origin;
  std::string authorization;
  /// Whether the client runs as troupe's own user or root. Called only on loopback, when there is no token file.
  std::function<bool()> is_from_owner = [] { return false; };
};

struct Denial {
  int status = 0;
  std::string message;
};

bool is_loopback_name(std::string_view host);

/// Health and metrics, which need no token.
bool is_public_route(std::string_view path);

std::optional<Denial> deny(const AccessRules& rules, const Visit& visit);

/// Throws InputError if the file cannot be read, or does not hold exactly one token.
std::string read_token(const std::string& file);

}  // namespace troupe

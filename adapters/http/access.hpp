#pragma once

#include <functional>
#include <optional>
#include <string>

namespace troupe {

/// Who may use the API.
struct AccessRules {
  bool is_loopback = true;
  bool is_tls = false;
  /// It is read for each request, so that it can be rotated. Off loopback, with none, nobody may.
  std::string token_file;
};

struct Visit {
  std::string path;
  std::string host;
  /// Absent if the request has no such header.
  std::optional<std::string> origin;
  std::string authorization;
  /// Whether it comes from troupe's own user or root. Asked only on loopback, and without a token.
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

/// Throws InputError if it cannot be read or is empty.
std::string read_token(const std::string& file);

}  // namespace troupe

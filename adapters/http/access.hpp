#pragma once

#include <functional>
#include <optional>
#include <string>

#include "adapters/http/viewer.hpp"

namespace troupe {

class AccessReviews;

/// Carries a bearer token where Authorization cannot: the API server's proxy removes that.
inline constexpr const char* troupe_token_header = "X-Troupe-Token";

/// Lets Kubernetes say whose a token is, and what that user may see.
struct Delegation {
  /// Null if there is no cluster to ask.
  AccessReviews* reviews = nullptr;
  /// Rights to this Lease stand for rights to the config.
  std::string lease_namespace;
  std::string lease_name;
};

/// Who may use the API.
struct AccessRules {
  bool is_loopback = true;
  bool is_tls = false;
  /// The shared token's. Read on every request, so that the token can be rotated.
  std::string token_file;
  Delegation delegation;
};

struct Visit {
  std::string path;
  std::string host;
  /// Absent if the request has no such header.
  std::optional<std::string> origin;
  std::string authorization;
  /// Whether the client runs as troupe's own user or root. Called only on loopback, when there is no token file.
  std::function<bool()> is_from_owner = [] { return false; };
  std::string method = "GET";
  /// The value of `troupe_token_header`, which wins over `authorization`.
  std::string troupe_token;
};

struct Denial {
  int status = 0;
  std::string message;
};

struct AccessVerdict {
  std::optional<Denial> denial;
  Viewer viewer = anonymous_viewer();
};

bool is_loopback_name(std::string_view host);

/// Health and metrics, which need no token.
bool is_public_route(std::string_view path);

/// It may wait for the API server, and denies if that does not answer.
AccessVerdict judge_visit(const AccessRules& rules, const Visit& visit);

/// Throws InputError if the file cannot be read, or does not hold exactly one token.
std::string read_token(const std::string& file);

}  // namespace troupe

#pragma once

#include <functional>

#include "adapters/kube/transport.hpp"

namespace troupe {

/// The pods of one troupe, any of which may lead, and how they serve the HTTP API.
struct Installation {
  std::string ns;
  std::vector<std::string> pods;
  std::string port = "10260";
  std::string scheme = "http";
};

/// What the user has said about it. Each field may be empty.
struct InstallationChoice {
  /// The name of a ConfigMap in kube-public.
  std::string release;
  /// NAMESPACE/NAME, for a troupe that has no such ConfigMap.
  std::string lease;
  std::string ns;
  std::string port;
  std::string scheme;
};

/// Reads the chart's ConfigMap, or the Lease. Users' tokens go to these pods, so it looks only in kube-public, where no
/// tenant can write. Throws std::runtime_error with what to do.
Installation find_installation(const std::function<HttpReply(HttpRequest)>& send, const InstallationChoice& choice);

}  // namespace troupe
